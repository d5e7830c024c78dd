#include "runtime/pool/Pools.h"
#include "runtime/pool/Families.h"
#include "runtime/pool/Surroundings.h"
#include "runtime/pool/Tree.h"

namespace deadbyte::pool {

static Heap *Heaps;

Heap *findHeap(Text Name) {
  Heap *Each = loadAcquire(Heaps);
  while (Each && Name != Each->Name)
    Each = Each->Next;
  return Each;
}

static Heap &addHeap(const PoolRule &Rule) {
  Text Name = Rule.shared().Heap;
  Heap *Added = allocateZeroed<Heap>();
  Added->Name = Rule.shared().Heap;
  // The module that has the rule can be unloaded.
  if (IsHosted) {
    char *Copy = allocateZeroed<char>(Name.size() + 1);
    copyBytes(Copy, Name.data(), Name.size());
    Added->Name = Copy;
  }
  Added->Families = Rule.shared().Families;
  Added->Traits = Rule.traits();
  Added->Next = Heaps;
  return *(Heaps = Added);
}

DEADBYTE_OUTLINE_IF_BARE Heap &heapOf(const PoolRule &Rule) {
  Heap *Known = findHeap(Rule.shared().Heap);
  Heap &Of = Known ? *Known : addHeap(Rule);
  // A source file may have seen only some of the annotations.
  Of.Traits.NeedsFrees |= Rule.traits().NeedsFrees;
  Of.Traits.HasFree |= Rule.traits().HasFree;
  Of.IsArena = !(Of.Traits.NeedsFrees | Of.Traits.HasFree);
  return Of;
}

/// A map takes no zero, and a key of all ones is nobody's address.
static uintptr_t mapKey(uintptr_t Key) { return max<uintptr_t>(Key + 1, 1); }

Pool *findPool(Heap &Of, uintptr_t Key) {
  if (IsHosted) {
    Pool **Found = Of.Pools.find(mapKey(Key));
    return Found ? *Found : nullptr;
  }
  Pool *Each = Of.AllPools;
  while (Each && !(Each->IsKnown && Each->Key == Key))
    Each = Each->NextOfAll;
  return Each;
}

static Pool &unusedPool(Heap &Of) {
  Pool *Found = Of.UnusedPools;
  if (!Found) {
    Found = allocateZeroed<Pool>();
    Found->NextOfAll = Of.AllPools;
    return *(Of.AllPools = Found);
  }
  Of.UnusedPools = Found->NextUnused;
  Pool *Next = Found->NextOfAll;
  fillBytes(addressOf(Found), sizeof(Pool), 0);
  Found->NextOfAll = Next;
  return *Found;
}

static void giveKey(Pool &Unnamed, uintptr_t Key) {
  Unnamed.Key = Key;
  storeRelease(Unnamed.IsKnown, true);
  if (IsHosted)
    Unnamed.Of->Pools[mapKey(Key)] = &Unnamed;
  watchPoolObject(Unnamed);
}

static DEADBYTE_APART Pool &makePool(Heap &Of, uintptr_t Key,
                                     [[maybe_unused]] bool WasCreated) {
  Pool &Made = unusedPool(Of);
  Made.Of = &Of;
  Made.Mode = Of.Traits.Mode;
#ifdef __linux__
  // A pool that prebuilt code made is likely to be reset there too.
  Made.IsIgnored = Of.MakesPoolsUnseen && !WasCreated && Key != NoKey;
#endif
  startPool(Made);
  retain(Made);
  giveKey(Made, Key);
  if (Of.Families)
    Of.Families->Adopt(Made);
  adaptToLibrary(Made);
  return Made;
}

Pool &poolOf(Heap &Of, uintptr_t Key, bool WasCreated) {
  Pool *Found = findPool(Of, Key);
  if (Found && isSamePool(*Found)) [[likely]]
    return *Found;
  if (Found)
    endPool(*Found);
  return makePool(Of, Key, WasCreated);
}

void forEachPool(FunctionRef<void(Pool &)> Visit) {
  for (const Heap *Of = Heaps; Of; Of = Of->Next)
    for (Pool *Each = Of->AllPools; Each; Each = Each->NextOfAll)
      if (Each->Users)
        Visit(*Each);
}

DEADBYTE_INLINE_IF_BARE void setKey(Pool &Moved, uintptr_t Key) {
  retain(Moved);
  forgetKey(Moved);
  if (Pool *Old = findPool(*Moved.Of, Key))
    endPool(*Old);
  giveKey(Moved, Key);
}

DEADBYTE_OUTLINE_IF_BARE void forgetKey(Pool &Old) {
  if (!Old.IsKnown)
    return;
  Old.IsKnown = false;
  unwatchPoolObject(Old);
  if (IsHosted)
    Old.Of->Pools.erase(mapKey(Old.Key));
  release(Old);
}

void endPool(Pool &Old) {
  retain(Old);
  Old.HasEnded = true;
  leaveTree(Old);
  Old.Delayed.forEach([](DelayedFree &Each) {
    if (Each.Held->is(Each.Serial))
      Each.Held->State = Life::Poisoned;
  });
  Old.Delayed.clear();
  forgetKey(Old);
  release(Old);
}

void discard(Pool &Unused) {
  // Its key may have gone during a call that then never returned.
  leaveTree(Unused);
  Unused.Delayed.clear();
  releaseTablesOf(Unused);
  Unused.NextUnused = Unused.Of->UnusedPools;
  Unused.Of->UnusedPools = &Unused;
}

} // namespace deadbyte::pool
