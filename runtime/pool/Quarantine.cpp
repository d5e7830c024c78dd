#include "runtime/pool/Quarantine.h"

namespace deadbyte::pool {

struct Quarantine::Segment {
  Segment *Next;
  uintptr_t Oldest;
  uintptr_t Unused;
  uintptr_t End;

  static void release(Segment *Old) {
    if (Old)
      freeInternal(Old, Old->End - addressOf(Old));
  }
};

bool Quarantine::grow(size_t Needed) {
  constexpr size_t Smallest = 32 * sizeof(uintptr_t);
  constexpr size_t Largest = 64 * KiB;
  Needed += sizeof(Segment);
  Segment *Added = Spare;
  Spare = nullptr;
  if (!Added || Added->End - addressOf(Added) < Needed) {
    Segment::release(Added);
    size_t Size = max(Needed, min(Smallest + (Weight / 2), Largest));
    Added = static_cast<Segment *>(tryAllocateInternal(Size));
    if (!Added)
      return false;
    Added->End = addressOf(Added) + Size;
  }
  Added->Next = nullptr;
  Added->Oldest = Added->Unused = addressOf(Added + 1);
  (Last ? Last->Next : First) = Added;
  Last = Added;
  return true;
}

DelayedFree *Quarantine::push(const DelayedFree &Newest) {
  size_t Needed = Newest.footprint();
  if ((!Last || Last->End - Last->Unused < Needed) && !grow(Needed))
    return nullptr;
  auto *Place = pointerTo<DelayedFree>(Last->Unused);
  Last->Unused += Needed;
  ++Count;
  Weight += Newest.Weight;
  TotalWeight += Newest.Weight;
  return &(*Place = Newest);
}

DelayedFree &Quarantine::oldest() const {
  return *pointerTo<DelayedFree>(First->Oldest);
}

const DelayedFree *Quarantine::upcoming(unsigned Distance) const {
  uintptr_t At = First->Oldest;
  for (; Distance && At != First->Unused; --Distance)
    At += pointerTo<DelayedFree>(At)->footprint();
  return At != First->Unused ? pointerTo<DelayedFree>(At) : nullptr;
}

void Quarantine::pop() {
  --Count;
  Weight -= oldest().Weight;
  TotalWeight -= oldest().Weight;
  First->Oldest += oldest().footprint();
  if (First->Oldest != First->Unused)
    return;
  Segment::release(Spare);
  Spare = First;
  First = First->Next;
  if (!First)
    Last = nullptr;
}

void Quarantine::clear() {
  while (Count)
    pop();
  Segment::release(Spare);
  Spare = nullptr;
}

void Quarantine::forEach(FunctionRef<void(DelayedFree &)> Visit) const {
  for (const Segment *Each = First; Each; Each = Each->Next)
    for (uintptr_t At = Each->Oldest; At != Each->Unused;
         At += pointerTo<DelayedFree>(At)->footprint())
      Visit(*pointerTo<DelayedFree>(At));
}

} // namespace deadbyte::pool
