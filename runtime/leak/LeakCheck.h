// The leak check as a whole: its locks, its scan and its reports. It can run in
// a signal handler, and never ends the process.
#ifndef DEADBYTE_RUNTIME_LEAK_LEAKCHECK_H
#define DEADBYTE_RUNTIME_LEAK_LEAKCHECK_H

#include "runtime/leak/ThreadView.h"

namespace deadbyte::leak {

enum class Moment : unsigned char { AtExit, OnRequest, OnSignal };

struct Outcome {
  /// Each lost block is reported, and counted here, only once.
  uint64_t NewlyLost = 0;
  bool AnyLost = false;
};

/// Call it on the main thread. Until then, and if never, no check runs.
/// Preloaded says that the program was not linked with the runtime.
void enableChecks(bool Preloaded);
void noteInstrumentedModule();
/// A forked child answers only for the blocks that it allocates itself.
void forgetParentsBlocks();

Outcome checkLeaks(const ThreadView &Self, Moment When);
/// Tells the user, or the census, that "the leak check " What.
void noteNoVerdict(const char *What);

/// Lists the live blocks from a serial on, and returns their number.
uint64_t reportLiveSince(uint64_t Checkpoint, size_t MostStacks = SIZE_MAX);

/// Takes the locks of all layers above the heap, which come before its own.
/// Those are the layers that were in use at the time.
class UpperLocks {
public:
  void lock();
  void unlock() const;

private:
  bool HasCounts = false;
  bool HasPools = false;
};

} // namespace deadbyte::leak

#endif
