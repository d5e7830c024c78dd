#include "runtime/refs/linux/Pointers.h"
#include "runtime/heap/Heap.h"
#include "runtime/platform/Containers.h"
#include "runtime/platform/Linux.h"
#include "runtime/refs/linux/Places.h"
#include "runtime/refs/linux/Rings.h"

namespace deadbyte::refs {

namespace {

/// Stands for all those from one allocation stack, at one offset.
struct Pointer {
  static constexpr size_t MostAddresses = 4;
  Place First;
  size_t Times;
  uintptr_t Addresses[MostAddresses];
};

class Search {
public:
  Search(const RefRule &Rule, uintptr_t Object, size_t Bytes)
      : Rule(Rule), Object(Object), Bytes(Bytes) {
    Found.reserve(MostFound);
  }
  ~Search() { Found.release(); }
  Search(const Search &) = delete;
  Search &operator=(const Search &) = delete;
  void scan(Span &Owner);
  void describe(Record &Into, LabelId Type) const;

private:
  void scan(uintptr_t Begin, size_t Size);
  void add(uintptr_t At);

  static constexpr size_t MostFound = 48;
  /// A larger block is taken for an array, in which offsets say nothing.
  static constexpr size_t LargestStruct = 1024;
  static constexpr size_t MostOfOneBlock = 4 * MiB;

  const RefRule &Rule;
  const uintptr_t Object;
  const size_t Bytes;
  /// Bounds the time that a report takes.
  intptr_t BytesLeft = 512 * MiB;
  Vector<Pointer> Found;
};

} // namespace

void Search::add(uintptr_t At) {
  Block Holder;
  if (!findBlock(At, Holder) || !Holder.Live ||
      ((Holder.Flags & CountedBlock) && weakLinkAt(Rule, At) >= 0))
    return;
  size_t Offset = At - Holder.Address;
  auto IsAlike = [&](const Place &Other) {
    return (Other.Offset == Offset || Holder.Size > LargestStruct) &&
           (Other.Allocated == Holder.Allocated ||
            sharedFrames(Other.Allocated, Holder.Allocated) == TellingFrames);
  };
  Pointer *Same = Found.begin();
  while (Same != Found.end() && !IsAlike(Same->First))
    ++Same;
  if (Same == Found.end()) {
    if (Found.size() == MostFound)
      return;
    Same = &Found.push({{Holder.Allocated, Holder.Size, Offset}, 0, {}});
  }
  Same->Addresses[Same->Times++ % Pointer::MostAddresses] = At;
}

void Search::scan(uintptr_t Begin, size_t Size) {
  constexpr size_t Word = sizeof(uintptr_t);
  const size_t Page = pageSize();
  BytesLeft -= static_cast<intptr_t>(Size);
  for (uintptr_t At = Begin; At + Word <= Begin + Size; At += Word) {
    // The program may have protected a whole page of its own.
    if (Size >= Page && (At & (Page - 1)) == 0 && !isReadable(At))
      At += Page - Word;
    else if (*pointerTo<const uintptr_t>(At) - Object < Bytes)
      add(At);
  }
}

void Search::scan(Span &Owner) {
  for (size_t I = 0; I < Owner.SlotCount && BytesLeft > 0; ++I) {
    const Slot Each{&Owner, I};
    if (Status Now = Each.meta().load(); Now.State == LiveSlot)
      scan(Each.blockBegin(Now), min(Each.blockSize(Now), MostOfOneBlock));
  }
}

void Search::describe(Record &Into, LabelId Type) const {
  Into.add("pointers[");
  for (const Pointer &Each : Found) {
    Into.add("{size#offset#times#allocated@holders[", Each.First.Size,
             Each.First.Offset, Each.Times, framesOf(Each.First.Allocated));
    for (size_t I = 0; I < min(Each.Times, Pointer::MostAddresses); ++I)
      Into.add("#", stepOf(0, 0, Each.Addresses[I]).Holder);
    addEmptiers(Into.add("]"), Each.First, Type);
    Into.add("}");
  }
  Into.add("]");
}

void addPointersTo(Record &Into, const RefRule &Rule, uintptr_t Object,
                   size_t Bytes, LabelId Type) {
  Search Pointers(Rule, Object, Bytes);
  // A thread that has the heap locked may be waiting for its turn to report.
  constexpr int Tries = 1000;
  for (int Tried = 0; !tryLockHeap(); ++Tried) {
    if (Tried == Tries)
      return;
    systemCall(SYS_sched_yield);
  }
  forEachSpan([&](Span &Each) { Pointers.scan(Each); });
  unlockHeap();
  Pointers.describe(Into, Type);
}

} // namespace deadbyte::refs
