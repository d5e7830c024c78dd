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
/// What is left of the latest mapping for pieces.
struct Arena {
  uintptr_t Next;
  uintptr_t End;
  /// How many more of its mappings are worth a huge page at any price.
  unsigned DearPages;
};
} // namespace

static constexpr size_t LargestPiece = 256 * KiB;

static Mapping *Mappings;
static FreePiece *FreePieces[stepOfSize(LargestPiece) + 1];
/// Tables are read at random for as long as the program runs, and archives
/// hardly ever.
static Arena Tables = {0, 0, 16};
static Arena Archives;
/// Set aside for what cannot be done without, such as a new thread's state,
/// once the program has used up its memory.
static Arena Reserve;
static constexpr size_t ReserveBytes = 128 * KiB;

static unsigned stepOfPiece(size_t Size) {
  return stepOfSize(max<size_t>(roundUp(Size, 16), 32));
}

static uintptr_t listMapping(uintptr_t Begin, size_t Size) {
  auto *Added = pointerTo<Mapping>(Begin);
  *Added = {Mappings, &Mappings, Size};
  if (Mappings)
    Mappings->Link = &Added->Next;
  Mappings = Added;
  return Begin + sizeof(Mapping);
}

static uintptr_t mapAlone(size_t Size) {
  bool Huge = Size >= 2 * HugePageSize;
  Size = roundUp(Size + sizeof(Mapping), pageSize());
  uintptr_t Begin =
      mapPages(Size, Protection::ReadWrite, Huge ? HugePageSize : 1);
  if (Begin && Huge)
    preferHugePages(Begin, Size);
  return Begin ? listMapping(Begin, Size) : 0;
}

static bool renew(Arena &Spent) {
  // A small program never fills the first, and so pays for no huge page.
  bool Huge = Spent.Next;
  uintptr_t Begin =
      mapPages(HugePageSize, Protection::ReadWrite, Huge ? HugePageSize : 1);
  if (!Begin)
    return false;
  if (Huge && Spent.DearPages) {
    --Spent.DearPages;
    systemCall(SYS_madvise, Begin, HugePageSize, MADV_HUGEPAGE);
  } else if (Huge) {
    populateHugePage(Begin);
  }
  Spent.Next = listMapping(Begin, HugePageSize);
  Spent.End = Begin + HugePageSize;
  if (!Reserve.End) {
    Reserve = {Spent.End - ReserveBytes, Spent.End, 0};
    Spent.End = Reserve.Next;
  }
  return true;
}

static uintptr_t carve(Arena &From, size_t Size) {
  // Elements the size of a cache line must not straddle two.
  if (Size % alignof(Mapping) == 0)
    From.Next = roundUp(From.Next, alignof(Mapping));
  if (From.End - From.Next < Size && !renew(From))
    return 0;
  From.Next += Size;
  return From.Next - Size;
}

static void *allocateFrom(Arena &Source, size_t Size) {
  FreePiece *Piece = nullptr;
  {
    Locked Hold(InternalMemoryLock);
    if (Size > LargestPiece)
      return pointerTo(mapAlone(Size));
    unsigned Step = stepOfPiece(Size);
    Piece = FreePieces[Step];
    if (!Piece)
      return pointerTo(carve(Source, sizeOfStep(Step)));
    FreePieces[Step] = Piece->Next;
  }
  fillBytes(addressOf(Piece), max(Size, sizeof(FreePiece)), 0);
  return Piece;
}

void *tryAllocateInternal(size_t Size) { return allocateFrom(Tables, Size); }
void *tryAllocateArchive(size_t Size) { return allocateFrom(Archives, Size); }

void runOutOfInternalMemory() {
  fatal("out of memory for deadbyte's own tables; a lower quarantine_mb in "
        "DEADBYTE_OPTIONS leaves more");
}

void *allocateInternal(size_t Size) {
  void *Memory = tryAllocateInternal(Size);
  if (!Memory)
    Memory = allocateFrom(Reserve, Size);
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
