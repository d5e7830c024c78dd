#include "runtime/platform/Guard.h"
#include "deadbyte_firmware.h"
#include "runtime/platform/Thread.h"
#include "runtime/stack/Stack.h"

namespace deadbyte {

/// 0 in thread mode, or the number of the exception that is being handled.
static uint32_t exceptionNumber() {
  uint32_t Number = 0;
  asm volatile("mrs %0, ipsr" : "=l"(Number));
  return Number;
}

DEADBYTE_OUTLINE_IF_BARE void Guard::enter(FrameRecord From) {
  Saved = deadbyte_lock();
  Outer = Innermost;
  Innermost = this;
  if (Outer)
    return;
  OnlyThread.Number = exceptionNumber();
  Caller::FramePointer = From.FramePointer;
  Caller::ReturnAddress = From.ReturnAddress;
}

DEADBYTE_OUTLINE_IF_BARE void Guard::leave() {
  Innermost = Outer;
  deadbyte_unlock(Saved);
}

void Guard::suspend(FunctionRef<void()> Work) {
  Guard &Held = *Innermost;
  // Whatever runs in the meantime sets these for itself.
  PoolThread *Calls = OnlyThread.Pools;
  const FrameRecord From{Caller::FramePointer, Caller::ReturnAddress};
  Held.leave();
  Work();
  Held.enter(From);
  OnlyThread.Pools = Calls;
}

} // namespace deadbyte
