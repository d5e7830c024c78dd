// The table that the by-address form of the inline check reads. Many addresses
// share each byte, so it counts the marked ranges that touch its granule. Pages
// that are only read all stay the kernel's one page of zeros.
#include "runtime/block/PoolObservers.h"
#include "runtime/pool/Surroundings.h"

__attribute__((visibility("default"))) constinit unsigned char
    __deadbyte_filter[deadbyte::FilterSize];

namespace deadbyte::pool {

static DEADBYTE_INLINE void addToFilter(uintptr_t Begin, uintptr_t End,
                                        unsigned char Step) {
  size_t First = (Begin >> FilterShift) % FilterSize;
  size_t Left = ((End - 1) >> FilterShift) - (Begin >> FilterShift) + 1;
  do {
    size_t Count = min<size_t>(Left, FilterSize - First);
    for (size_t I = 0; I < Count; ++I)
      __deadbyte_filter[First + I] += Step;
    Left -= Count;
    First = 0;
  } while (Left);
}

void prefetchBlock(const Entry &Wanted) {
  __builtin_prefetch(pointerTo(Wanted.Address));
  __builtin_prefetch(pointerTo(Wanted.extentEnd() - 1));
  if (poolNeed() >= PoolNeed::Filter)
    __builtin_prefetch(
        &__deadbyte_filter[(Wanted.Address >> FilterShift) % FilterSize]);
}

void markByAddress(uintptr_t Begin, uintptr_t End) {
  raisePoolNeed(PoolNeed::Filter);
  addToFilter(Begin, End, 1);
}

void unmarkByAddress(uintptr_t Begin, uintptr_t End) {
  addToFilter(Begin, End, UINT8_MAX);
}

} // namespace deadbyte::pool
