// The allocator of the runtime's own tables: free lists by size over a few
// large mappings, and a mapping each for big tables.
#include "runtime/base/Bytes.h"
#include "runtime/platform/Linux.h"

#include <sys/mman.h>

namespace deadbyte {

constinit Mutex InternalMemoryLock;

namespace {
/// The start of each mapping.
struct alignas(64) Mapping {
  Mapping *Next;
  Mapping **Link;
  size_t Size;
};
struct FreePiece {
  FreePiece *Next;
};
} // namespace

static constexpr size_t LargestPiece = 256 * KiB;

static Mapping *Mappings;
static FreePiece *FreePieces[stepOfSize(LargestPiece) + 1];
static uintptr_t Unused;
static uintptr_t UnusedEnd;

static unsigned stepOfPiece(size_t Size) {
  return stepOfSize(max<size_t>(roundUp(Size, 16), 32));
}

static uintptr_t addMapping(size_t Size, bool Huge) {
  uintptr_t Begin =
      mapPages(Size, Protection::ReadWrite, Huge ? HugePageSize : 1);
  if (!Begin)
    return 0;
  // Tables are read at random for as long as the program runs, which repays
  // the first few huge pages at any price.
  static unsigned AtAnyPrice = 16;
  if (Huge && Size == HugePageSize && AtAnyPrice) {
    --AtAnyPrice;
    systemCall(SYS_madvise, Begin, Size, MADV_HUGEPAGE);
  } else if (Huge && Size == HugePageSize)
    populateHugePage(Begin);
  else if (Huge)
    preferHugePages(Begin, Size);
  auto *Added = pointerTo<Mapping>(Begin);
  *Added = {Mappings, &Mappings, Size};
  if (Mappings)
    Mappings->Link = &Added->Next;
  Mappings = Added;
  return Begin + sizeof(Mapping);
}

static uintptr_t carve(size_t Size) {
  // Elements the size of a cache line must not straddle two.
  if (Size % alignof(Mapping) == 0)
    Unused = roundUp(Unused, alignof(Mapping));
  if (UnusedEnd - Unused < Size) {
    // A small program never fills the first, and so pays for no huge page.
    uintptr_t Begin = addMapping(HugePageSize, /*Huge=*/Unused != 0);
    if (!Begin)
      return 0;
    Unused = Begin;
    UnusedEnd = Begin + HugePageSize - sizeof(Mapping);
  }
  Unused += Size;
  return Unused - Size;
}

void *tryAllocateInternal(size_t Size) {
  FreePiece *Piece = nullptr;
  {
    Locked Hold(InternalMemoryLock);
    if (Size > LargestPiece)
      return pointerTo(addMapping(roundUp(Size + sizeof(Mapping), pageSize()),
                                  /*Huge=*/Size >= 2 * HugePageSize));
    unsigned Step = stepOfPiece(Size);
    Piece = FreePieces[Step];
    if (!Piece)
      return pointerTo(carve(sizeOfStep(Step)));
    FreePieces[Step] = Piece->Next;
  }
  fillBytes(addressOf(Piece), max(Size, sizeof(FreePiece)), 0);
  return Piece;
}

void runOutOfInternalMemory() {
  fatal("out of memory for deadbyte's own tables; a lower quarantine_mb in "
        "DEADBYTE_OPTIONS leaves more");
}

void *allocateInternal(size_t Size) {
  void *Memory = tryAllocateInternal(Size);
  if (!Memory)
    runOutOfInternalMemory();
  return Memory;
}

void freeInternal(void *Memory, size_t Size) {
  if (!Memory)
    return;
  Locked Hold(InternalMemoryLock);
  if (Size <= LargestPiece) {
    auto *Piece = static_cast<FreePiece *>(Memory);
    FreePiece *&List = FreePieces[stepOfPiece(Size)];
    Piece->Next = List;
    List = Piece;
    return;
  }
  Mapping *Removed = static_cast<Mapping *>(Memory) - 1;
  *Removed->Link = Removed->Next;
  if (Removed->Next)
    Removed->Next->Link = Removed->Link;
  unmapPages(addressOf(Removed), Removed->Size);
}

void forEachInternalMapping(FunctionRef<void(uintptr_t, size_t)> Visit) {
  for (const Mapping *Each = Mappings; Each; Each = Each->Next)
    Visit(addressOf(Each), Each->Size);
}

} // namespace deadbyte
