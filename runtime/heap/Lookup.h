// Finds the blocks around an address that is in none. Lookup.cpp also defines
// the look-ups of block/Block.h.
#ifndef DEADBYTE_RUNTIME_HEAP_LOOKUP_H
#define DEADBYTE_RUNTIME_HEAP_LOOKUP_H

#include "runtime/block/PoolObservers.h"
#include "runtime/heap/Span.h"

namespace deadbyte {

/// The last block that ends at or before Address, if one is near.
bool findBlockBefore(uintptr_t Address, Block &Found);
/// The first block that starts at or after Address, if one is near.
bool findBlockAfter(uintptr_t Address, Block &Found);

/// The bytes from Address to the end of its live block: 0 if it is in none, and
/// SIZE_MAX outside the heap.
DEADBYTE_INLINE size_t roomInHeap(uintptr_t Address) {
  Span *Owner = spanAt(Address);
  if (!Owner)
    return SIZE_MAX;
  Slot Found = slotIn(*Owner, Address);
  if (!Found)
    return 0;
  Status Now = Found.meta().load();
  size_t Offset = Address - Found.blockBegin(Now);
  size_t Size = Found.blockSize(Now);
  return Now.State == LiveSlot && Offset < Size ? Size - Offset : 0;
}

/// True when a range is valid and finding that out needs no call.
DEADBYTE_INLINE bool isPlainlyValid(uintptr_t Address, size_t Size) {
  return isValidInHeap(Address, Size) &&
         !loadRelaxed(PoolObservers.IsValidRange);
}

} // namespace deadbyte

#endif
