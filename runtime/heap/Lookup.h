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
  Slot Where = slotAt(untagged(Address));
  return !Where || (Where.meta().load().Flags & PoolMemory);
}

/// True when a range is valid and finding that out needs no call. Owner is the
/// span at Address, or null.
DEADBYTE_INLINE bool isPlainlyValid(Span *Owner, uintptr_t Address,
                                    size_t Size) {
  if (!Owner)
    return poolNeed() == PoolNeed::Nothing;
  return Size <= roomInSpan(*Owner, Address, PoolMemory);
}

/// Looks at enough bytes of a range of up to two pads' width.
DEADBYTE_INLINE bool showsPoison(const unsigned char *Bytes, size_t Size) {
  if ((Bytes[Size - 1] | PoisonBit) == PadByte) [[unlikely]]
    return true;
  if (Bytes[0] == PadByte) [[unlikely]]
    return true;
  return __builtin_expect(Bytes[Size / 2] == PadByte, 0);
}

/// True when the ranges of one size that the program is about to touch are
/// short and show no poison, which unlike their metadata has to be fetched
/// anyway. They are then valid.
template <typename... Addresses>
DEADBYTE_INLINE bool looksValid(size_t Size, Addresses... Begins) {
  constexpr size_t LongestProbed = 256;
  if (Size - 1 >= LongestProbed) [[unlikely]]
    return false;
  if (PoolNeed Need = poolNeed(); Need >= PoolNeed::Filter) [[unlikely]]
    if (Need == PoolNeed::Records || (mayBeInFilter(Begins, Size) || ...))
      return false;
  if ((showsPoison(pointerTo(Begins), Size) || ...))
    return false;
  if (Size <= 2 * MinPadBytes) [[likely]]
    return true;
#pragma clang loop vectorize(disable) interleave(disable) unroll(disable)
  for (size_t I = MinPadBytes; I < Size; I += MinPadBytes)
    if ((bool{pointerTo(Begins)[I] == PadByte} || ...)) [[unlikely]]
      return false;
  return true;
}

} // namespace deadbyte

#endif
