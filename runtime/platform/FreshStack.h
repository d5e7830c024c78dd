// Runs work on a roomy stack, since a signal handler's or a fiber's may be
// small, and so leaves nothing behind on that one.
#ifndef DEADBYTE_RUNTIME_PLATFORM_FRESHSTACK_H
#define DEADBYTE_RUNTIME_PLATFORM_FRESHSTACK_H

#include "runtime/base/Basics.h"

namespace deadbyte {

/// Body gets the stack's bounds. With no memory to map, it stays on this stack
/// and gets zeros.
void withFreshStack(FunctionRef<void(uintptr_t Begin, uintptr_t End)> Body);

inline void runOnFreshStack(FunctionRef<void()> Body) {
  withFreshStack([&](uintptr_t, uintptr_t) { Body(); });
}

} // namespace deadbyte

#endif
