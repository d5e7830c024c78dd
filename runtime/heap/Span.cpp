#include "runtime/heap/Span.h"
#include "runtime/block/PoolObservers.h"
#include "runtime/platform/Platform.h"

namespace deadbyte {

constinit Span **SpanMap[RootEntries];

static Span **leafFor(uintptr_t Address) {
  uintptr_t Root = Address >> (LeafBits + GranuleBits);
  if (Root >= RootEntries)
    return nullptr;
  Span **Leaf = loadAcquire(SpanMap[Root]);
  if (Leaf)
    return Leaf;
  constexpr size_t LeafBytes = LeafEntries * sizeof(uintptr_t);
  void *Fresh = tryAllocateInternal(LeafBytes);
  if (__atomic_compare_exchange_n(&SpanMap[Root], &Leaf,
                                  static_cast<Span **>(Fresh), false,
                                  __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
    return static_cast<Span **>(Fresh);
  freeInternal(Fresh, LeafBytes);
  return Leaf;
}

bool mapSpan(uintptr_t Begin, size_t Bytes, Span *Owner) {
  for (uintptr_t At = Begin; At < Begin + Bytes; At += Granule) {
    Span **Leaf = leafFor(At);
    if (!Leaf) {
      mapSpan(Begin, At - Begin, nullptr);
      return false;
    }
    storeRelease(Leaf[(At >> GranuleBits) % LeafEntries], Owner);
  }
  return true;
}

Block Slot::block(Status Now, const Meta &Of) const {
  static constexpr const char *Names[] = {"malloc", "new", "new[]", "a pool"};
  bool Live = Now.State == LiveSlot;
  Block Facts = {.Address = blockBegin(Now),
                 .Size = blockSize(Now),
                 .Serial = Of.serial(Now),
                 .Allocated = static_cast<Site>(Of.Allocated),
                 .Freed = Live ? 0 : static_cast<Site>(Now.Freed),
                 .Heap = Names[Now.From],
                 .Flags = static_cast<unsigned char>(Now.Flags),
                 .Live = Live};
  if (static_cast<Family>(Now.From) == Family::Pool) [[unlikely]]
    PoolObservers.Name(Facts);
  return Facts;
}

void Slot::flag(BlockFlag Flag) const {
  Status Now = meta().load();
  Status Flagged = Now;
  do {
    Flagged = Now;
    Flagged.Flags |= Flag;
    if (isSingleThreaded()) {
      meta().store(Flagged);
      return;
    }
  } while (!meta().exchange(Now, Flagged));
}

} // namespace deadbyte
