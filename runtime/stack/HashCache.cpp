#include "runtime/stack/HashCache.h"
#include "runtime/platform/Linux.h"

#include <sys/mman.h>

namespace deadbyte {

/// Fails when there is no memory, or another thread has come first.
bool HashCache::moveOut() {
  constexpr size_t Bytes = MostSlots * sizeof(uint64_t);
  uintptr_t Large = mapPages(Bytes, Protection::ReadWrite, HugePageSize);
  if (!Large)
    return false;
  systemCall(SYS_madvise, Large, Bytes, MADV_HUGEPAGE);
  if (__atomic_exchange_n(&HasMoved, true, __ATOMIC_RELAXED)) {
    unmapPages(Large, Bytes);
    return false;
  }
  for (size_t I = 0; I < SmallSlots; ++I)
    pointerTo<uint64_t>(Large)[I] = loadAcquire(slots()[I]);
  storeRelease(Table, pointerTo<uint64_t>(Large));
  return true;
}

/// False if it is as large as it gets.
bool HashCache::grow() {
  size_t Before = loadAcquire(Mask);
  size_t Half = Before + 1;
  if (Half == MostSlots || (Half == SmallSlots && !moveOut()))
    return false;
  if (!__atomic_compare_exchange_n(&Mask, &Before, Before + Half, false,
                                   __ATOMIC_ACQ_REL, __ATOMIC_RELAXED))
    return true;
  uint64_t *Slots = slots();
  for (size_t I = 0; I < Half; ++I) {
    uint64_t Word = loadAcquire(Slots[I]);
    if ((Word >> IndexShift) & Half) {
      storeRelease(Slots[I + Half], Word);
      storeRelaxed(Slots[I], 0);
    }
  }
  return true;
}

void HashCache::add(uint64_t Hash, uint32_t Value) {
  if (!Value)
    return;
  uint64_t Word = (Hash & ~ValueMask) | Value;
  // A search costs time in a small table, and so does room in a large one.
  size_t Size = loadRelaxed(Mask) + 1;
  if (Size < SmallSlots && fetchAdd(Entries, 1) > Size / 16)
    grow();
  size_t Home = 0;
  do {
    Home = homeOf(Hash);
    uint64_t *Slots = slots();
    for (size_t Step = 0; Step < GroupSlots; ++Step) {
      if (!loadRelaxed(Slots[Home ^ Step])) {
        storeRelease(Slots[Home ^ Step], Word);
        return;
      }
    }
  } while (grow());
  storeRelease(slots()[Home], Word);
}

} // namespace deadbyte
