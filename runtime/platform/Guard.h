// The one lock of the runtime on bare metal. Every entry point takes it, so a
// Mutex does nothing there. On Linux it is the other way round.
#ifndef DEADBYTE_RUNTIME_PLATFORM_GUARD_H
#define DEADBYTE_RUNTIME_PLATFORM_GUARD_H

#include "runtime/base/Basics.h"

namespace deadbyte {

#ifdef __linux__
struct [[maybe_unused]] Guard {
  static bool isNested() { return false; }
  static bool canRecord() { return true; }
  template <typename Callable> static void suspend(Callable Work) { Work(); }
};
#else
class Guard {
public:
  Guard();
  ~Guard();
  Guard(const Guard &) = delete;
  Guard &operator=(const Guard &) = delete;

  /// The runtime was already at work: this is one of the firmware's hooks, or
  /// a handler that cannot be masked. Records may be half changed.
  bool isNested() const { return Outer; }

  /// Not nested, and with enough memory set aside for one event of a count.
  bool canRecord() const;

  /// Runs the firmware's own code from inside the runtime, without the lock.
  static void suspend(FunctionRef<void()> Work);

private:
  static inline Guard *Innermost = nullptr;
  Guard *Outer;
  unsigned long Saved;
};
#endif

} // namespace deadbyte

#endif
