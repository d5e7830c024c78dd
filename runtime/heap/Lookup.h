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

/// True when a range is valid and finding that out needs no call.
DEADBYTE_INLINE bool isPlainlyValid(uintptr_t Address, size_t Size) {
  return isValidInHeap(Address, Size) &&
         !loadRelaxed(PoolObservers.IsValidRange);
}

/// The same, for a range that the program is about to touch. A short one is
/// judged by its poison, which unlike its metadata has to be fetched anyway.
DEADBYTE_INLINE bool looksValid(uintptr_t Address, size_t Size) {
  constexpr size_t LongestProbed = 256;
  if (Size - 1 >= LongestProbed || loadRelaxed(PoolObservers.IsValidRange))
    return !Size || isPlainlyValid(Address, Size);
  const auto *Bytes = pointerTo<const unsigned char>(Address);
  bool Suspect = (Bytes[Size - 1] | PoisonBit) == PadByte;
  size_t I = 0;
#pragma nounroll
  do {
    Suspect |= Bytes[I] == PadByte;
    I += MinPadBytes;
  } while (I < Size);
  return !Suspect || isValidInHeap(Address, Size);
}

} // namespace deadbyte

#endif
