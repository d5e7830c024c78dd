// The one lock of the runtime on bare metal. Every entry point takes it, so a
// Mutex does nothing there. On Linux it is the other way round.
#ifndef DEADBYTE_RUNTIME_PLATFORM_GUARD_H
#define DEADBYTE_RUNTIME_PLATFORM_GUARD_H

#include "runtime/base/Basics.h"

namespace deadbyte {

#ifdef __linux__
struct [[maybe_unused]] Guard {
  static bool isNested() { return false; }
  template <typename Callable> static void suspend(Callable Work) { Work(); }
};
#else
/// Where an entry point was called from. A frame starts with one, unless its
/// function saves a high register and was built without frame pointers.
struct FrameRecord {
  uintptr_t FramePointer;
  uintptr_t ReturnAddress;
};
#define DEADBYTE_FRAME_RECORD                                                  \
  (::deadbyte::FrameRecord{                                                    \
      *static_cast<uintptr_t *>(__builtin_frame_address(0)),                   \
      ::deadbyte::addressOf(__builtin_return_address(0))})
/// Shorter, for an entry point whose frame surely starts with one.
#define DEADBYTE_THIN_FRAME_RECORD                                             \
  (*static_cast<::deadbyte::FrameRecord *>(__builtin_frame_address(0)))

class Guard {
public:
  /// From becomes the Caller, unless this one is nested.
  explicit Guard(FrameRecord From = DEADBYTE_FRAME_RECORD) { enter(From); }
  ~Guard() { leave(); }
  Guard(const Guard &) = delete;
  Guard &operator=(const Guard &) = delete;

  /// The runtime was already at work: this is one of the firmware's hooks, or
  /// a handler that cannot be masked. Records may be half changed.
  bool isNested() const { return Outer; }

  /// Runs the firmware's own code from inside the runtime, without the lock.
  static void suspend(FunctionRef<void()> Work);

private:
  void enter(FrameRecord From);
  void leave();

  static inline Guard *Innermost = nullptr;
  Guard *Outer;
  unsigned long Saved;
};
#endif

} // namespace deadbyte

#endif
