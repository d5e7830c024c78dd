// Finds the pointers that a faulting instruction followed. The kernel does not
// say: for a pointer made of fill bytes, x86-64 gives an address of 0.
#ifndef DEADBYTE_RUNTIME_ENTRY_FAULTINGINSTRUCTION_H
#define DEADBYTE_RUNTIME_ENTRY_FAULTINGINSTRUCTION_H

#include "runtime/base/Basics.h"

#include <ucontext.h>

namespace deadbyte {

/// Each is 0 where it does not apply or is not known.
struct FollowedPointers {
  uintptr_t Base = 0;
  /// A second register that is added as it stands, or a copy's destination.
  uintptr_t Second = 0;
  /// Where a call or a jump goes, and where that was read from.
  uintptr_t Target = 0;
  uintptr_t TargetHolder = 0;
};

FollowedPointers followedPointers(const ucontext_t &Context);

/// "read of", "write to", "jump to", or "access to" if the kernel is silent.
const char *accessOf(const ucontext_t &Context, uintptr_t Address);

} // namespace deadbyte

#endif
