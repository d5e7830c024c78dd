#include "runtime/heap/Lookup.h"
#include "runtime/block/Faults.h"
#include "runtime/heap/Chunks.h"
#include "runtime/heap/Packed.h"

namespace deadbyte {

/// How far a search for a neighbour goes. It covers any run of pad bytes.
static constexpr size_t SearchReach = 4 * MiB;

static bool findBlockBeside(uintptr_t Address, bool After, Block &Found) {
  for (uintptr_t At = Address;
       max(At, Address) - min(At, Address) < SearchReach;) {
    Span *Owner = spanAt(At);
    if (!Owner)
      return false;
    Slot Where = slotIn(*Owner, At);
    if (Where && blockIn(Where, Found) &&
        (After ? Found.Address >= Address : Found.end() <= Address))
      return true;
    if (After)
      At = Where ? Where.end() : roundUp(At + 1, BlockAlignment);
    else
      At = (Where ? Where.begin() : roundDown(At, BlockAlignment)) - 1;
  }
  return false;
}

bool findBlockBefore(uintptr_t Address, Block &Found) {
  return findBlockBeside(Address, /*After=*/false, Found);
}

bool findBlockAfter(uintptr_t Address, Block &Found) {
  return findBlockBeside(Address, /*After=*/true, Found);
}

static bool findInHeap(uintptr_t Address, Block &Found) {
  Slot Where = slotAt(Address);
  return Where && blockIn(Where, Found) &&
         (Found.contains(Address) || Found.Address == Address);
}

bool findBlock(uintptr_t Address, Block &Found) {
  return (loadAcquire(PoolObservers.IsValidRange) &&
          PoolObservers.Find(Address, Found)) ||
         findInHeap(Address, Found);
}

/// Chooses between the blocks on either side of a range that starts in a pad.
/// A freed one is blamed only if it is much the nearer.
static bool findNeighbour(uintptr_t Address, size_t Size, Block &Found) {
  Block After;
  bool HasBefore = findBlockBefore(Address, Found);
  if (!findBlockAfter(Address, After))
    return HasBefore;
  auto Weigh = [](size_t Distance, const Block &Candidate) {
    return Candidate.Live ? Distance : (4 * Distance) + (4 * MinPadBytes);
  };
  size_t Gap = After.Address - Address;
  if (!HasBefore || Weigh(Gap - min(Gap - 1, Size - 1), After) <=
                        Weigh(Address - Found.end(), Found))
    Found = After;
  return true;
}

bool findNearestBlock(uintptr_t Address, Block &Found) {
  return findBlock(Address, Found) || findNeighbour(Address, 1, Found);
}

void flagBlock(const Block &Owner, BlockFlag Flag) {
  if (Owner.InPool)
    PoolObservers.Flag(Owner, Flag);
  else if (Slot Where = slotAt(Owner.Address);
           Where && (!Where.Owner->Packed || restoreChunkAt(Owner.Address)))
    Where.flag(Flag);
}

static bool isValidInPools(uintptr_t Address, size_t Size) {
  return !mayBeInPool(Address) || PoolObservers.IsValidRange(Address, Size);
}

bool isValidRange(uintptr_t Address, size_t Size) {
  return !Size ||
         (isValidInHeap(Address, Size) && isValidInPools(Address, Size));
}

void checkAccess(const Access &Made, const Caller &From) {
  if (isValidRange(Made.Address, Made.Size))
    return;
  Block Blamed;
  if (loadAcquire(PoolObservers.IsValidRange) &&
      PoolObservers.Blame(Made, From, Blamed)) {
    reportBadAccess(Made, Blamed, From);
    return;
  }
  if (isValidInHeap(Made.Address, Made.Size))
    return;
  if (findInHeap(Made.Address, Blamed) ||
      findNeighbour(Made.Address, Made.Size, Blamed))
    reportBadAccess(Made, Blamed, From);
}

} // namespace deadbyte
