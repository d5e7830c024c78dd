// Answers the main heap and the leak check, from the entries, the graveyard,
// the served blocks and the manual poison together.
#include "runtime/block/LeakObservers.h"
#include "runtime/block/PoolObservers.h"
#include "runtime/heap/Span.h"
#include "runtime/pool/Blocks.h"
#include "runtime/pool/Locking.h"
#include "runtime/pool/Lookup.h"
#include "runtime/pool/Surroundings.h"
#include "runtime/pool/linux/Graveyard.h"
#include "runtime/pool/linux/ManualPoison.h"
#include "runtime/pool/linux/Memory.h"
#include "runtime/pool/linux/Served.h"

namespace deadbyte::pool {

static bool isValid(uintptr_t Address, size_t Size) {
  return isValidInEntries(Address, Size) &&
         !findManualPoison(Address, Address + Size);
}

static bool blame(const Access &Made, const Caller &From, Block &Found) {
  if (uintptr_t Poisoned =
          findManualPoison(Made.Address, Made.Address + Made.Size)) {
    Found = manualRegionAt(Poisoned);
    return true;
  }
  bool IsBlamed = false;
  withPoolsLocked([&] { IsBlamed = blameEntry(Made, From.Foreign, Found); });
  return IsBlamed || findBuriedInHeap(Made.Address, Found);
}

static bool find(uintptr_t Address, Block &Found) {
  return findInEntries(Address, Found) || findBuriedInHeap(Address, Found);
}

static void flag(const Block &Owner, BlockFlag Flag) {
  if (flagEntry(Owner, Flag))
    return;
  if (Slot Where = slotAt(Owner.Address);
      Where && Where.serial(Where.meta().load()) == Owner.Serial)
    Where.flag(Flag);
}

static void forEachLive(FunctionRef<void(const LivePoolBlock &)> Visit) {
  forEachPool([&](Pool &Owner) {
    const Heap &Of = *Owner.Of;
    LivePoolBlock Found;
    Found.Pool = Owner.Key;
    // Prebuilt code frees blocks unseen, unless the rules say that it does not.
    bool NeedsFrees = Owner.needsFrees() &&
                      !(Of.IsPrebuilt && Owner.Mode == HeapMode::Observe);
    forEachEntryOf(Owner, [&](const Entry &Each) {
      // The frees that a pool was owed when it went away were never made.
      Found.Held = Each.State == Life::Held ||
                   (Each.State == Life::Poisoned && Owner.HasEnded);
      if ((Each.State != Life::Live && !Found.Held) || (Each.Flags & OnStack) ||
          !canStillRead(Each))
        return;
      Found.Facts = factsOf(Each);
      Found.PoolsPointers =
          Each.Address == Owner.FirstBlock ? Owner.PointersToFirst : 0;
      Found.NeedsFree = NeedsFrees && !Found.Held;
      Visit(Found);
    });
    Found.Held = false;
    Found.PoolsPointers = 0;
    Found.NeedsFree = NeedsFrees;
    forEachServed(Owner, [&](const Block &Served) {
      Found.Facts = Served;
      Visit(Found);
    });
  });
}

/// One thread may fork while another takes a zone for the very first time.
__attribute__((constructor(101))) static void offerLocks() {
  PoolLeakObservers.Lock = lockAllZones;
  PoolLeakObservers.Unlock = unlockAllZones;
}

void startSurroundings() {
  if (PoolObservers.IsValidRange)
    return;
  offerLocks();
  storeRelease(PoolLeakObservers.ForEachLive, forEachLive);

  PoolObservers.Blame = blame;
  PoolObservers.Find = find;
  PoolObservers.FindUnmapped = findBuriedElsewhere;
  PoolObservers.Name = nameServed;
  PoolObservers.WrappersOf = [](const char *Name) {
    const Heap *Of = findHeap(Name);
    return Of ? Text(Of->Wrappers.begin(), Of->Wrappers.size()) : Text();
  };
  PoolObservers.Flag = flag;
  PoolObservers.MemoryFreed = [](const Block &Dying) {
    dropMemory(Dying.Address, Dying.end(), &Dying);
  };
  PoolObservers.MemoryGone = [](uintptr_t Begin, size_t Size) {
    dropMemory(Begin, Begin + Size);
  };
  PoolObservers.Verify = [](const Occasion &When) {
    withPoolsLocked([&] { verifyEntries(When); });
  };
  storeRelease(PoolObservers.IsValidRange, isValid);
}

} // namespace deadbyte::pool
