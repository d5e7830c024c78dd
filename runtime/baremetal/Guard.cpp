#include "runtime/platform/Guard.h"
#include "deadbyte_firmware.h"
#include "runtime/platform/Thread.h"

namespace deadbyte {

/// 0 in thread mode, or the number of the exception that is being handled.
static uint32_t exceptionNumber() {
  uint32_t Number = 0;
  asm volatile("mrs %0, ipsr" : "=l"(Number));
  return Number;
}

Guard::Guard() : Saved(deadbyte_lock()) {
  OnlyThread.Number = exceptionNumber();
  Outer = Innermost;
  Innermost = this;
}

Guard::~Guard() {
  Innermost = Outer;
  deadbyte_unlock(Saved);
}

void Guard::suspend(FunctionRef<void()> Work) {
  Guard &Held = *Innermost;
  // Whatever runs in the meantime sets these for itself.
  const uint32_t Number = OnlyThread.Number;
  PoolThread *Calls = OnlyThread.Pools;
  Innermost = nullptr;
  deadbyte_unlock(Held.Saved);
  Work();
  Held.Saved = deadbyte_lock();
  Innermost = &Held;
  OnlyThread.Number = Number;
  OnlyThread.Pools = Calls;
}

} // namespace deadbyte
