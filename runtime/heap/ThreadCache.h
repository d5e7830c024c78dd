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
    // Blocks of one size tend to die in the order of their addresses.
    FreedGroup Added = FreedGroup::of(Where);
    FreedGroup *&Latest = LatestGroup[Where.Owner->Class];
    BytesToFlush -= Size + QuarantineOverhead;
    if (!Latest->tryToJoin(Added)) {
      *(Latest = NextGroup++) = Added;
      if (NextGroup == Groups + MaxGroups) [[unlikely]]
        return flush();
    }
    if (BytesToFlush < 0) [[unlikely]]
      flush();
  }
  void flush();
  /// Fails when there is no memory.
  bool refill(unsigned Class);

  Reservation Reserved[ClassCount];
  ptrdiff_t BytesToFlush;
  FreedGroup *NextGroup;
  /// Each is one of Groups, or else NoGroup, which no other joins.
  FreedGroup *LatestGroup[ClassCount];
  FreedGroup NoGroup;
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
