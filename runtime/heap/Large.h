// Blocks with a mapping each. A freed one gives its memory back at once and
// keeps its addresses, which fault, in a quarantine of their own: so one huge
// free pushes no small block out.
#ifndef DEADBYTE_RUNTIME_HEAP_LARGE_H
#define DEADBYTE_RUNTIME_HEAP_LARGE_H

#include "runtime/block/Verify.h"
#include "runtime/heap/Span.h"

namespace deadbyte {

/// Maps and fills a block, and returns its slot in the busy state.
Slot mapLarge(size_t Size, size_t Alignment, bool Zeroed);

/// The same for a block that takes over the pages of Old, which must be busy,
/// instead of copying them. Fails where copying is as good, or the only way.
Slot moveLarge(Slot Old, size_t Size);

/// Lengthens a block where it is, if the full pad still fits after it.
bool growLarge(Slot Where, size_t Size);

/// Takes a busy block, and leaves it dead with the status Dead.
void quarantineLarge(Slot Where, Status Dead);
void drainLarge();

/// Puts the poison back around Address, if that is in a freed block.
bool restoreLargeAt(uintptr_t Address);

/// These two need LargeLock, which is taken before InternalMemoryLock.
void forEachLargeSpan(FunctionRef<void(Span &)> Visit);
void verifyLarge(Span &Owner, const Occasion &When);
extern constinit Mutex LargeLock;

} // namespace deadbyte

#endif
