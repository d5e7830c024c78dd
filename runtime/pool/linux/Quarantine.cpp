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

DEADBYTE_COLD bool Quarantine::grow(size_t Needed) {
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

void Quarantine::countIn(size_t &Sum) {
  if (Total)
    *Total -= Weight;
  Total = &Sum;
  Sum += Weight;
}

DEADBYTE_INLINE void Quarantine::addWeight(size_t Change) {
  Weight += Change;
  *Total += Change;
}

DEADBYTE_HOT DelayedFree *Quarantine::push(Entry &Held, uint32_t Weight,
                                           unsigned ArgumentCount,
                                           uint32_t ByteCount) {
  size_t Needed = DelayedFree::footprint(ArgumentCount, ByteCount);
  if ((!Last || Last->End - Last->Unused < Needed) && !grow(Needed))
    return nullptr;
  auto *Place = pointerTo<DelayedFree>(Last->Unused);
  Last->Unused += Needed;
  ++Count;
  addWeight(Weight);
  Place->Held = &Held;
  Place->Serial = Held.Serial;
  Place->Weight = Weight;
  Place->ByteCount = ByteCount;
  Place->ArgumentCount = ArgumentCount;
  __builtin_prefetch(pointerTo(Last->Unused + 256), 1);
  Place->Size = Held.extentSize();
  Place->Address = Held.extentBegin();
  return Place;
}

DEADBYTE_HOT DelayedFree &Quarantine::oldest() const {
  return *pointerTo<DelayedFree>(First->Oldest);
}

void Quarantine::dropFirstSegment() {
  Segment *Empty = First;
  First = First->Next;
  Segment::release(Spare);
  Spare = Empty;
  if (!First)
    Last = nullptr;
}

DEADBYTE_HOT void Quarantine::pop() {
  --Count;
  addWeight(-size_t{oldest().Weight});
  First->Oldest += oldest().footprint();
  if (First->Oldest == First->Unused) [[unlikely]]
    dropFirstSegment();
}

DEADBYTE_HOT void
Quarantine::forOldest(size_t Wanted,
                      FunctionRef<void(const DelayedFree &)> Visit) const {
  if (!First)
    return;
  const uintptr_t Begin = First->Oldest;
  uintptr_t At = Begin;
  for (; Wanted && At != First->Unused; --Wanted) {
    Visit(*pointerTo<DelayedFree>(At));
    At += pointerTo<DelayedFree>(At)->footprint();
  }
  constexpr size_t CacheLine = 64;
  for (size_t Ahead = 0; Ahead < min(At - Begin, 4 * KiB); Ahead += CacheLine)
    __builtin_prefetch(pointerTo(At + Ahead));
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
