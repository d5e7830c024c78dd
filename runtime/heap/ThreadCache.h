// The slots that one thread has reserved, and those that it has freed since it
// last handed some in to the quarantine.
#ifndef DEADBYTE_RUNTIME_HEAP_THREADCACHE_H
#define DEADBYTE_RUNTIME_HEAP_THREADCACHE_H

#include "runtime/heap/Slots.h"
#include "runtime/platform/Thread.h"

namespace deadbyte {

struct HeapCache {
  /// A block counts for its size and this much, as in AddressSanitizer.
  static constexpr size_t QuarantineOverhead = 8;
  static constexpr unsigned MaxGroups = 500;

  DEADBYTE_INLINE void noteFreed(Slot Where, size_t Size) {
    uint64_t Key = Where.Owner->Base + (Where.Index / FreedGroup::Slots);
    uint64_t Bit = uint64_t{1} << (Where.Index % FreedGroup::Slots);
    // Blocks of one size tend to die in the order of their addresses.
    uint16_t &Latest = LatestGroup[Where.Owner->Class];
    if (Latest < GroupCount && Groups[Latest].Key == Key) {
      Groups[Latest].Mask |= Bit;
    } else {
      Latest = GroupCount++;
      Groups[Latest] = {Bit, Key};
    }
    FreedBytes += Size + QuarantineOverhead;
    if (GroupCount == MaxGroups || FreedBytes > FlushBytes) [[unlikely]]
      flush();
  }
  void flush();
  /// Fails when there is no memory.
  bool refill(unsigned Class);

  size_t FreedBytes;
  size_t FlushBytes;
  uint32_t GroupCount;
  uint16_t LatestGroup[ClassCount];
  Reservation Reserved[ClassCount];
  FreedGroup Groups[MaxGroups];

  /// How often a block that keeps being reallocated has moved.
  struct Chain {
    uintptr_t Address;
    size_t Moves;
  };
  static constexpr unsigned ChainBits = 7;
  Chain &chainOf(uintptr_t Address) {
    return Chains[(Address * 0x9E3779B97F4A7C15) >> (64 - ChainBits)];
  }
  Chain Chains[1U << ChainBits];
};

HeapCache &createCache(ThreadState &Thread);

DEADBYTE_INLINE HeapCache &cacheOf(ThreadState &Thread) {
  if (Thread.Heap) [[likely]]
    return *Thread.Heap;
  return createCache(Thread);
}

} // namespace deadbyte

#endif
