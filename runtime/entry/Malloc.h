// Whether the process allocates from the debug heap.
#ifndef DEADBYTE_RUNTIME_ENTRY_MALLOC_H
#define DEADBYTE_RUNTIME_ENTRY_MALLOC_H

namespace deadbyte {

/// False in a host that loaded an instrumented library after it had started,
/// and where another allocator won the name malloc.
bool ownsMalloc();

} // namespace deadbyte

#endif
