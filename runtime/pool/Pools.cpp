#include "runtime/pool/Pools.h"
#include "runtime/pool/Blocks.h"
#include "runtime/pool/Surroundings.h"

namespace deadbyte::pool {

static Heap *Heaps;

Heap *findHeap(Text Name) {
  Heap *Each = loadAcquire(Heaps);
  while (Each && Name != Each->Name)
    Each = Each->Next;
  return Each;
}

Heap &heapOf(const PoolRule &Rule) {
  Text Name = Rule.Heap;
  if (Heap *Known = findHeap(Name)) {
    // A source file may have seen only some of the annotations.
    Known->Traits.NeedsFrees |= Rule.Facts.Traits.NeedsFrees;
    Known->Traits.HasFree |= Rule.Facts.Traits.HasFree;
    return *Known;
  }
  // The module that has the rule can be unloaded.
  char *Copy = allocateZeroed<char>(Name.size() + 1);
  copyBytes(Copy, Name.data(), Name.size());
  Heap *Added = allocateZeroed<Heap>();
  Added->Name = Copy;
  Added->Traits = Rule.Facts.Traits;
  Added->Next = Heaps;
  return *(Heaps = Added);
}

/// A map takes no zero, and a key of all ones is nobody's address.
static uintptr_t mapKey(uintptr_t Key) { return max<uintptr_t>(Key + 1, 1); }

Pool *findPool(Heap &Of, uintptr_t Key) {
  Pool **Found = Of.Pools.find(mapKey(Key));
  return Found ? *Found : nullptr;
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
  *Found = {};
  Found->NextOfAll = Next;
  return *Found;
}

static Pool *ownerOfBlock(const Heap &Of, uintptr_t Address) {
  Pool *Owner = nullptr;
  Block Served;
  if (const Entry *Own = findEntryAt(Of, Address))
    return Own->State == Life::Live ? Own->Owner : nullptr;
  findServed(Of, Address, Served, Owner);
  return Owner;
}

static __attribute__((noinline)) Pool &makePool(Heap &Of, uintptr_t Key,
                                                bool WasCreated) {
  Pool &Made = unusedPool(Of);
  Made.Of = &Of;
  Made.Mode = Of.Traits.Mode;
  Made.Pads = Of.Traits.Pads;
  // A pool that prebuilt code made is likely to be reset there too.
  Made.IsIgnored = Of.MakesPoolsUnseen && !WasCreated && Key != NoKey;
  startPool(Made);
  setKey(Made, Key);
  if (Of.Traits.BlocksArePools)
    if (Pool *Owner = ownerOfBlock(Of, Key); Owner && !Owner->HasEnded)
      setParent(Made, Owner);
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

void setParent(Pool &Child, Pool *Parent) {
  // Only a pool with children can be an ancestor.
  for (const Pool *Up = Parent; Up;
       Up = Child.FirstChild ? Up->Parent : nullptr)
    if (Up == &Child)
      return;
  if (Child.Parent) {
    *Child.SiblingLink = Child.NextSibling;
    if (Child.NextSibling)
      Child.NextSibling->SiblingLink = Child.SiblingLink;
  }
  Child.Parent = Parent;
  if (!Parent)
    return;
  Child.NextSibling = Parent->FirstChild;
  Child.SiblingLink = &Parent->FirstChild;
  if (Child.NextSibling)
    Child.NextSibling->SiblingLink = &Child.NextSibling;
  Parent->FirstChild = &Child;
}

void forEachInTree(Pool &Root, FunctionRef<void(Pool &)> Visit) {
  if (!Root.FirstChild) {
    Visit(Root);
    return;
  }
  // A visit can end other pools than its own, whose objects lay in its blocks.
  Vector<Pool *> Members;
  Members.push(&Root);
  for (size_t I = 0; I < Members.size(); ++I) {
    retain(*Members[I]);
    for (Pool *Each = Members[I]->FirstChild; Each; Each = Each->NextSibling)
      Members.push(Each);
  }
  while (!Members.empty()) {
    Pool &Each = *Members.pop();
    Visit(Each);
    release(Each);
  }
  Members.release();
}

void setKey(Pool &Moved, uintptr_t Key) {
  retain(Moved);
  forgetKey(Moved);
  if (Pool *Old = findPool(*Moved.Of, Key))
    endPool(*Old);
  Moved.Key = Key;
  storeRelease(Moved.IsKnown, true);
  Moved.Of->Pools[mapKey(Key)] = &Moved;
  watchPoolObject(Moved);
}

void forgetKey(Pool &Old) {
  if (!Old.IsKnown)
    return;
  Old.IsKnown = false;
  unwatchPoolObject(Old);
  Old.Of->Pools.erase(mapKey(Old.Key));
  release(Old);
}

void endPool(Pool &Old) {
  retain(Old);
  Old.HasEnded = true;
  while (Old.FirstChild)
    setParent(*Old.FirstChild, nullptr);
  setParent(Old, nullptr);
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
  while (Unused.FirstChild)
    setParent(*Unused.FirstChild, nullptr);
  setParent(Unused, nullptr);
  Unused.Delayed.clear();
  releaseTablesOf(Unused);
  Unused.NextUnused = Unused.Of->UnusedPools;
  Unused.Of->UnusedPools = &Unused;
}

} // namespace deadbyte::pool
