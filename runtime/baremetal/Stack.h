// The running code's stack and mode, and the stacks that have been seen.
#ifndef DEADBYTE_RUNTIME_BAREMETAL_STACK_H
#define DEADBYTE_RUNTIME_BAREMETAL_STACK_H

#include "runtime/platform/Interned.h"

namespace deadbyte::bare {

/// Each is a thread's number and the frames.
inline constinit Interned Sites;

inline uintptr_t stackPointer() {
  uintptr_t Value = 0;
  asm volatile("mov %0, sp" : "=l"(Value));
  return Value;
}

inline uint32_t controlRegister() {
  uint32_t Value = 0;
  asm volatile("mrs %0, control" : "=l"(Value));
  return Value;
}

/// The top of the stack in use, or 0 if that is not known, as for a task.
uintptr_t stackTop();

} // namespace deadbyte::bare

#endif
