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

/// Whether the pools have a say about a range that starts at Address.
DEADBYTE_INLINE bool mayBeInPool(uintptr_t Address) {
  if (poolNeed() == PoolNeed::Nothing) [[likely]]
    return false;
  Slot Where = slotAt(Address);
  return !Where || (Where.meta().load().Flags & PoolMemory);
}

/// True when a range is valid and finding that out needs no call.
DEADBYTE_INLINE bool isPlainlyValid(uintptr_t Address, size_t Size) {
  return isValidInHeap(Address, Size) && !mayBeInPool(Address);
}

/// True when a range that the program is about to touch is short and shows no
/// poison, which unlike its metadata has to be fetched anyway. It is then
/// valid.
DEADBYTE_INLINE bool looksValid(uintptr_t Address, size_t Size) {
  constexpr size_t LongestProbed = 256;
  if (Size - 1 >= LongestProbed) [[unlikely]]
    return false;
  if (PoolNeed Need = poolNeed(); Need >= PoolNeed::Filter) [[unlikely]]
    if (Need == PoolNeed::Records || mayBeInFilter(Address, Size))
      return false;
  const auto *Bytes = pointerTo<const unsigned char>(Address);
  if ((Bytes[Size - 1] | PoisonBit) == PadByte) [[unlikely]]
    return false;
  if (Bytes[0] == PadByte) [[unlikely]]
    return false;
  if (Bytes[Size / 2] == PadByte) [[unlikely]]
    return false;
  if (Size <= 2 * MinPadBytes) [[likely]]
    return true;
#pragma clang loop vectorize(disable) interleave(disable) unroll(disable)
  for (size_t I = MinPadBytes; I < Size; I += MinPadBytes)
    if (Bytes[I] == PadByte) [[unlikely]]
      return false;
  return true;
}

} // namespace deadbyte

#endif
