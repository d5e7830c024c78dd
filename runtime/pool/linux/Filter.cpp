// The table that the by-address form of the inline check reads. Many addresses
// share each byte, so it counts the marked ranges that touch its granule. Pages
// that are only read all stay the kernel's one page of zeros.
#include "runtime/base/Bytes.h"
#include "runtime/block/PoolObservers.h"
#include "runtime/pool/Surroundings.h"
#include "runtime/pool/linux/SideMap.h"

alignas(uint64_t) __attribute__((
    visibility("default"))) constinit unsigned char __deadbyte_filter
    [deadbyte::FilterSize];

namespace deadbyte::pool {

/// Counts eight granules at a time. A count that overflows carries into the
/// next, which errs on the safe side and is undone in the same way.
static DEADBYTE_INLINE void addToFilter(uintptr_t Begin, uintptr_t End,
                                        uint64_t Sign) {
  using Counts [[gnu::may_alias]] = uint64_t;
  constexpr size_t Width = sizeof(Counts);
  constexpr auto Ones = repeated<uint64_t>(1);
  const size_t First = Begin >> FilterShift;
  const size_t Last = (End - 1) >> FilterShift;
  auto Add = [&](size_t Granule, uint64_t Change) {
    auto *Word = reinterpret_cast<Counts *>(
        &__deadbyte_filter[roundDown(Granule, Width) % FilterSize]);
    if (ZonesInUse == 1) [[likely]]
      *Word += Sign * Change;
    else if (Change)
      __atomic_fetch_add(Word, Sign * Change, __ATOMIC_RELAXED);
  };
  const uint64_t FromFirst = Ones << (8 * (First % Width));
  const uint64_t UpToLast = Ones >> (8 * (Width - 1 - (Last % Width)));
  // Whether a short range lies in one word is too hard to guess for a branch.
  const uint64_t Apart = -uint64_t{First / Width != Last / Width};
  Add(First, FromFirst & (UpToLast | Apart));
  Add(Last, UpToLast & Apart);
#pragma clang loop unroll(disable) vectorize(disable)
  for (size_t Word = (First / Width) + 1; Word < Last / Width; ++Word)
    Add(Word * Width, Ones);
}

DEADBYTE_HOT void prefetchBlock(uintptr_t Begin, size_t Size) {
  __builtin_prefetch(pointerTo(Begin));
  __builtin_prefetch(pointerTo(Begin + Size - 1));
  __builtin_prefetch(lineAt(0, Begin));
  if (poolNeed() >= PoolNeed::Filter)
    __builtin_prefetch(&__deadbyte_filter[(Begin >> FilterShift) % FilterSize]);
}

void markByAddress(uintptr_t Begin, uintptr_t End) {
  raisePoolNeed(PoolNeed::Filter);
  addToFilter(Begin, End, 1);
}

void unmarkByAddress(uintptr_t Begin, uintptr_t End) {
  addToFilter(Begin, End, UINT64_MAX);
}

} // namespace deadbyte::pool
