// A pointer that lacks its retain is often used before it is released, so that
// release is in no history. This finds it from where the pointer is kept.
#ifndef DEADBYTE_TOOLS_REPORT_REFS_PENDING_H
#define DEADBYTE_TOOLS_REPORT_REFS_PENDING_H

#include "tools/report/refs/Balance.h"

namespace deadbyte {

struct PendingRelease {
  const Frame *At = nullptr;
  std::string Reason;
  double Score = 0;
  /// A live block was seen to hold the pointer where this release will read it.
  bool IsSeen = false;
  /// It is worth naming only ahead of releases that nothing speaks against.
  bool IsLongShot = false;
};

/// Likeliest first. Use is the stack that met the dead object.
std::vector<PendingRelease>
pendingReleases(const Counted &Object, const Balance &Folded, const Stack &Use);

} // namespace deadbyte

#endif
