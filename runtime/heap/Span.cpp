#include "runtime/heap/Span.h"
#include "runtime/block/PoolObservers.h"

namespace deadbyte {

bool mapSpan(uintptr_t Begin, size_t Bytes, Span *Owner) {
  for (uintptr_t At = Begin; At < Begin + Bytes; At += Granule) {
    if (!SpanMap.set(At, Owner)) {
      mapSpan(Begin, At - Begin, nullptr);
      return false;
    }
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

} // namespace deadbyte
