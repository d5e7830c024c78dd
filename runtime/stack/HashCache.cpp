#include "runtime/stack/HashCache.h"

namespace deadbyte {

/// False if it is as large as it gets.
bool HashCache::grow() {
  size_t Before = loadRelaxed(Added);
  size_t Half = Before + FirstSlots;
  if (Half == MostSlots)
    return false;
  if (!__atomic_compare_exchange_n(&Added, &Before, Before + Half, false,
                                   __ATOMIC_RELAXED, __ATOMIC_RELAXED))
    return true;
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
  do {
    size_t Home = homeOf(Hash);
    for (size_t Step = 0; Step < reach(); ++Step) {
      if (!loadRelaxed(Slots[Home ^ Step])) {
        storeRelease(Slots[Home ^ Step], Word);
        return;
      }
    }
  } while (grow());
  storeRelease(Slots[homeOf(Hash)], Word);
}

} // namespace deadbyte
