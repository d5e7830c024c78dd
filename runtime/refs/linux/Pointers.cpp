#include "runtime/refs/linux/Pointers.h"
#include "runtime/heap/Heap.h"
#include "runtime/platform/Linux.h"

namespace deadbyte::refs {

namespace {

/// Stands for all those from one allocation stack, at one offset.
struct Pointer {
  Site Allocated;
  size_t Size;
  size_t Offset;
  size_t Times;
};

class Search {
public:
  Search(uintptr_t Object, size_t Bytes) : Object(Object), Bytes(Bytes) {}
  void scan(Span &Owner);
  void describe(Record &Into) const;

private:
  void scan(uintptr_t Begin, size_t Size);
  void add(uintptr_t At);

  static constexpr size_t MostFound = 16;
  /// A larger block is taken for an array, in which offsets say nothing.
  static constexpr size_t LargestStruct = 1024;
  static constexpr size_t MostOfOneBlock = 4 * MiB;

  const uintptr_t Object;
  const size_t Bytes;
  /// Bounds the time that a report takes.
  intptr_t BytesLeft = 512 * MiB;
  Pointer Found[MostFound] = {};
  size_t Count = 0;
};

} // namespace

void Search::add(uintptr_t At) {
  Block Holder;
  if (!findBlock(At, Holder) || !Holder.Live)
    return;
  size_t Offset = At - Holder.Address;
  Pointer *Same = Found;
  while (Same != Found + Count &&
         (Same->Allocated != Holder.Allocated ||
          (Same->Offset != Offset && Holder.Size <= LargestStruct)))
    ++Same;
  if (Same != Found + Count)
    ++Same->Times;
  else if (Count < MostFound)
    Found[Count++] = {Holder.Allocated, Holder.Size, Offset, 1};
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

void Search::describe(Record &Into) const {
  Into.beginArray("pointers");
  for (size_t I = 0; I < Count; ++I)
    Into.beginObject()
        .number("size", Found[I].Size)
        .number("offset", Found[I].Offset)
        .number("times", Found[I].Times)
        .stack("allocated", framesOf(Found[I].Allocated))
        .endObject();
  Into.endArray();
}

void addPointersTo(Record &Into, uintptr_t Object, size_t Bytes) {
  // A thread that has the heap locked may be waiting for its turn to report.
  constexpr int Tries = 1000;
  for (int Tried = 0; !tryLockHeap(); ++Tried) {
    if (Tried == Tries)
      return;
    systemCall(SYS_sched_yield);
  }
  Search Pointers(Object, Bytes);
  forEachSpan([&](Span &Each) { Pointers.scan(Each); });
  unlockHeap();
  Pointers.describe(Into);
}

} // namespace deadbyte::refs
