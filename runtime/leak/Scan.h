// The part of a leak check that runs with the other threads stopped.
#ifndef DEADBYTE_RUNTIME_LEAK_SCAN_H
#define DEADBYTE_RUNTIME_LEAK_SCAN_H

#include "runtime/leak/Tally.h"
#include "runtime/leak/ThreadView.h"

namespace deadbyte::leak {

struct ScanRequest {
  const ThreadView &Self;
  Range CheckStack;
  /// Earlier blocks are not judged.
  uint64_t FirstSerial;
  bool AtExit;
  /// Only RefLeakObservers want the result.
  bool CountsOnly;
  /// Whether possibly lost blocks must be told from reachable ones even when
  /// nothing is definitely lost.
  bool WantsPossible;
  /// Whether a lost block from this site is none of the user's business.
  FunctionRef<bool(Site)> IsForeign;
  /// The serials of the lost roots that have been reported. It gets the new.
  Map<bool, uint64_t> &Reported;
};

struct ScanResult {
  Tally Groups;
  /// Counted only if Groups has any.
  Amount Reachable;
  /// Why there is no verdict, or null.
  const char *Failure = nullptr;
  bool StillLost = false;
  bool HiddenByPause = false;
  bool Inspected = false;
};

void scan(const ScanRequest &Request, ScanResult &Result);

} // namespace deadbyte::leak

#endif
