// Whether the process allocates from the debug heap.
#ifndef DEADBYTE_RUNTIME_ENTRY_MALLOC_H
#define DEADBYTE_RUNTIME_ENTRY_MALLOC_H

#include "runtime/base/Basics.h"

namespace deadbyte {

/// False in a host that loaded an instrumented library after it had started,
/// and where another allocator won the name malloc.
bool ownsMalloc();

/// Visits the name and our own definition of each function of the family.
void forEachAllocator(FunctionRef<void(const char *, uintptr_t)> Visit);

} // namespace deadbyte

#endif
