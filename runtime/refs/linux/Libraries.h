// What the runtime knows of particular libraries, which keep dead objects on
// free lists where no heap sees them.
#ifndef DEADBYTE_RUNTIME_REFS_LINUX_LIBRARIES_H
#define DEADBYTE_RUNTIME_REFS_LINUX_LIBRARIES_H

#include "runtime/refs/Events.h"

namespace deadbyte::refs {

namespace cpython {
/// Such a build has other counts, and its collector walks its own allocator.
bool isFreeThreaded();
/// Has an interpreter that is yet to start allocate its objects with malloc.
void useMalloc();
/// Makes objects with a history bypass the free lists, and show a release that
/// the interpreter makes after their death. Needs the GIL.
void exposeDeaths();
bool hasImmortals();
/// Versions 3.12 and 3.13 drop these at exit, and never mean to free them.
bool isImmortalString(uintptr_t Begin, size_t Size);
} // namespace cpython

/// Whether one of an object's references is the library's own, which no pointer
/// stands for. Duktape pins the strings that it makes of C literals.
bool isPinned(const RefRule &Rule, uintptr_t Object);

namespace tcl {
void holdBack(uintptr_t Object);
bool isDead(uintptr_t Object);
/// False once Tcl has used a freed value's memory for a record of its own.
bool isStillValue(uintptr_t Object);
/// Whether the library has changed the count of an object that is held back.
bool isTouchedAfterDeath(uintptr_t Object);
/// Whether an object whose count is 0 is a fresh one. Calls nothing in Tcl.
bool isSurelyAlive(uintptr_t Object);
} // namespace tcl

} // namespace deadbyte::refs

#endif
