// pool/Quarantine.h as a list, with an allocation for each free.
#include "runtime/pool/Quarantine.h"

namespace deadbyte::pool {

DelayedFree *Quarantine::push(Entry &Held, uint32_t Weight,
                              unsigned ArgumentCount, uint32_t ByteCount) {
  auto *Added = static_cast<DelayedFree *>(
      tryAllocateInternal(DelayedFree::footprint(ArgumentCount, ByteCount)));
  if (!Added)
    return nullptr;
  Added->Held = &Held;
  Added->Serial = Held.Serial;
  Added->Weight = Weight;
  Added->ByteCount = ByteCount;
  Added->ArgumentCount = ArgumentCount;
  this->Weight += Weight;
  (Count++ ? Last->Next : First) = Added;
  return Last = Added;
}

DelayedFree &Quarantine::oldest() const { return *First; }

DEADBYTE_OUTLINE_IF_BARE void Quarantine::pop() {
  DelayedFree &Oldest = *First;
  First = Oldest.Next;
  --Count;
  Weight -= Oldest.Weight;
  freeInternal(&Oldest, Oldest.footprint());
}

void Quarantine::clear() {
  while (Count)
    pop();
}

void Quarantine::forEach(FunctionRef<void(DelayedFree &)> Visit) const {
  for (DelayedFree *Each = First; Each; Each = Each->Next)
    Visit(*Each);
}

} // namespace deadbyte::pool
