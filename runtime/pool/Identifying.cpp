// Finds the block that a free or a realloc names, and reports a wrong one.
#include "runtime/block/Faults.h"
#include "runtime/pool/Blocks.h"
#include "runtime/pool/Fill.h"
#include "runtime/pool/Hook.h"
#include "runtime/pool/Measures.h"
#include "runtime/pool/Surroundings.h"

namespace deadbyte::pool {

/// Whether the call names a pool that the block is not from.
static DEADBYTE_INLINE bool isWrongPool(const Hook &This, const Pool *Owner) {
  uintptr_t Key = This.Key;
  return Owner && Key != NoKey && Owner->Key != Key && Owner->Key != NoKey &&
         Owner->IsKnown && !This.Of->Traits.BlocksArePools;
}

/// The allocator's own calls are never errors. An entry of a prebuilt heap that
/// is only observed may be stale.
static bool canJudge(const Hook &This, const Pool *Owner) {
  return !This.IsInner &&
         (!Owner || (!Owner->HasEnded && !(Owner->Of->IsPrebuilt &&
                                           Owner->Mode == HeapMode::Observe)));
}

static DEADBYTE_OUTLINE_IF_BARE DEADBYTE_COLD void
reportNotLive(const Hook &This, const Block &Near) {
  reportNotLive(This.Ptr, Near, This.Rule->function(), This.From);
}

/// An arena's realloc is told how much to copy, which can be less.
static DEADBYTE_INLINE bool hasWrongSize(const Hook &This, size_t Size) {
  return This.has(HasOldSize) && This.Call.OldSize != Size &&
         (This.Role == PoolRole::Free || !This.Of->IsArena);
}

static DEADBYTE_COLD void reportMeasure(const Hook &This, const Entry &Subject,
                                        const char *What, size_t Given,
                                        size_t Real) {
  if (canJudge(This, Subject.Owner))
    reportWrongMeasure(factsOf(Subject), This.Rule->function(), What, Given,
                       Real, This.From);
}

DEADBYTE_HOT void checkMeasures(const Hook &This, const Entry &Subject) {
  const size_t Stated = This.Call.Align;
  if (hasWrongSize(This, Subject.Size) && !(Subject.Flags & Stretched))
    reportMeasure(This, Subject, "size", This.OldSize, Subject.Size);
  else if (Stated && Subject.Alignment && This.Role == PoolRole::Free &&
           codeOfAlignment(Stated) != Subject.Alignment)
    reportMeasure(This, Subject, "alignment", Stated,
                  size_t{1} << (Subject.Alignment - 1));
}

#ifndef __linux__
DEADBYTE_EXPORT constinit const PoolMeasures __deadbyte_pool_measures =
    AllMeasures;
#endif

static DEADBYTE_INLINE bool isBeingFreed(const Hook &This,
                                         const Entry &Subject) {
  const uintptr_t Begin = Subject.extentBegin();
  return findCall(This.Thread->Calls, [&](const ActiveCall &Each) {
    return Each.Ptr == Begin && Each.Of == Subject.Owner->Of &&
           (Each.Key == Subject.Owner->Key || Each.Key == NoKey);
  });
}

static DEADBYTE_INLINE bool isOwn(const Hook &This, const Entry &Subject) {
  return Subject.Address == This.Ptr && Subject.Owner->Of == This.Of &&
         !isWrongPool(This, Subject.Owner) && !isBeingFreed(This, Subject);
}

static bool takeEmptyBlock(const Hook &This) {
  if (This.OldSize)
    return false;
  const uintptr_t Ptr = This.Ptr;
  uint32_t *Count = This.Of->EmptyBlocks.find(Ptr);
  if (Count && !--*Count)
    This.Of->EmptyBlocks.erase(Ptr);
  return Count || (This.has(HasOldSize) && This.Of->IsArena);
}

/// Reports a pointer that is not at one of the pool's own entries, if it is
/// surely something else.
static DEADBYTE_COLD bool reportStranger(const Hook &This) {
  const uintptr_t Ptr = This.Ptr;
  // An allocator may give back memory that it got unseen.
  if (const ActiveCall *Outer = This.Thread->Calls.innermost();
      Outer && Outer->HidesAccesses)
    return false;
  if (const Pool *Named = IsHosted ? findPool(*This.Of, This.Key) : nullptr;
      Named && Named->IsIgnored)
    return false;
  Block Near;
  if (asFillPointer(Ptr)) {
    reportBadFree(Ptr, This.Rule->function(), This.From);
    return true;
  }
  const Entry *Found = findEntry(Ptr);
  if (Found && !canJudge(This, Found->Owner))
    return false;
  if (!findBlock(Ptr, Near) || !Near.InPool)
    return false;
  bool IsOwnHeap = Near.Heap == This.Of->Name;
  if (Near.Address == Ptr && Near.Live) {
    reportWrongAllocator(Near, This.Rule->function(), This.From, IsOwnHeap);
    return true;
  }
  // A block that is not live may have been handed out again unseen, and one of
  // another pool may be where this pool's memory comes from.
  if (!IsOwnHeap || This.Of->IsArena ||
      (Near.Live ? Found && isWrongPool(This, Found->Owner)
                 : Near.Address != Ptr || This.Of->IsPrebuilt))
    return false;
  reportNotLive(This, Near);
  return true;
}

static bool isSurelyFreed(const Entry &Freed) {
  const Pool &Owner = *Freed.Owner;
  if (Verdict Said = askLibraryAbout(Freed); Said != Verdict::Unknown)
    return Said == Verdict::Freed;
  if (Owner.HasEnded)
    return false;
  return Freed.State == Life::Held || !Owner.Of->IsPrebuilt ||
         (canStillRead(Freed) && hasRememberedBytes(Freed, Freed.Size));
}

static Named identifyFreed(const Hook &This, const Entry &Freed) {
  // Giving a block back to an arena that was reset does nothing.
  if (This.IsInner || !isSurelyFreed(Freed) ||
      (Freed.FreedBy != Ending::Free && !Freed.Owner->needsFrees()))
    return Named::Unknown;
  reportNotLive(This, factsOf(Freed));
  return Named::Reported;
}

static Named identifyServed(Hook &This, const Block &Facts, Pool *Owner) {
  if (!Facts.Live) {
    if (!Facts.FreedBy || This.Role == PoolRole::Realloc ||
        This.Of->Traits.NeedsFrees)
      reportNotLive(This, Facts);
    return Named::Reported;
  }
  if (canJudge(This, Owner)) {
    if (isWrongPool(This, Owner))
      reportWrongAllocator(Facts, This.Rule->function(), This.From,
                           /*IsOwnHeap=*/true);
    else if (hasWrongSize(This, Facts.Size))
      reportWrongMeasure(Facts, This.Rule->function(), "size", This.OldSize,
                         Facts.Size, This.From);
  }
  This.OldSerial = Facts.Serial;
  This.OldSize = Facts.Size;
  This.Owner = Owner;
  return Named::Served;
}

static DEADBYTE_INLINE Named identifyLive(Hook &This, Entry &Found) {
  if (const PoolMeasures *Measures = measuresOf(*This.Rule))
    Measures->Check(This, Found);
  This.name(Found);
  This.Owner = Found.Owner;
  return Named::Recorded;
}

static DEADBYTE_APART Named identifyAny(Hook &This) {
  widen(*This.Thread);
  if (takeEmptyBlock(This))
    return Named::Unknown;
  // Several nested entries can start at one address.
  Entry *Found = searchEntries(This.Ptr, This.Ptr + 1, [&](const Entry &Each) {
    return isOwn(This, Each);
  });
  if (Found && looksReplaced(*Found)) {
    forget(*Found);
    return Named::Unknown;
  }
  if (Found)
    return Found->State == Life::Live ? identifyLive(This, *Found)
                                      : identifyFreed(This, *Found);
  Block Facts;
  Pool *Owner = nullptr;
  if (findServed(*This.Of, This.Ptr, Facts, Owner))
    return identifyServed(This, Facts, Owner ? Owner : findPoolOfCall(This));
  return reportStranger(This) ? Named::Reported : Named::Unknown;
}

/// Whether the call surely is not about a block of no bytes, or one that is a
/// pool. Those take all zones.
static DEADBYTE_INLINE bool isAboutPlainBlock(const Hook &This) {
  Heap &Of = *This.Of;
  return (This.has(HasOldSize) ? This.OldSize
                               : !Of.EmptyBlocks.find(This.Ptr)) &&
         (!Of.Traits.BlocksArePools || holdsAll(*This.Thread));
}

/// Settles with one zone what else is usual: a served block, and a free that
/// the allocator passes on to itself.
static DEADBYTE_APART Named identifyOther(Hook &This, const Entry *Found) {
  if (!isAboutPlainBlock(This))
    return identifyAny(This);
  if (Found && This.IsInner && Found->Owner->Key == This.Key &&
      Found->extentBegin() == This.Ptr && isBeingFreed(This, *Found))
    return Named::Unknown;
  Block Facts;
  Pool *Owner = nullptr;
  Pool *Own = Found ? nullptr : findPoolOfCall(This);
  if (Found || !findServed(*This.Of, This.Ptr, Facts, Owner) ||
      (Facts.Flags & PoolMemory) ||
      (!Owner && (!Own || tracksOwners(*This.Of))))
    return identifyAny(This);
  return identifyServed(This, Facts, Owner ? Owner : Own);
}

Named identify(Hook &This) {
  This.Ptr = This.Call.Ptr;
  This.OldSize = This.Call.OldSize;
  if (!IsHosted)
    return identifyAny(This);
  Entry *Found = findEntry(This.Ptr);
  Pool *Owner = Found ? loadRelaxed(Found->Owner) : nullptr;
  lockPool(*This.Thread, Owner ? Owner : likelyPool(This));
  if (Found && Found->Owner == Owner && Found->State == Life::Live &&
      !(Found->Flags & PoolMemory) && isOwn(This, *Found) &&
      isAboutPlainBlock(This) && !looksReplaced(*Found)) [[likely]]
    return identifyLive(This, *Found);
  return identifyOther(This, Found);
}

/// A block from malloc that the allocator keeps, instead of passing it on to
/// free, is in the wrong hands. A large one may be a gift of new slots.
DEADBYTE_COLD void checkMallocBlock(const Hook &This) {
  constexpr size_t TypicalSlot = 64;
  Block Kept;
  if (This.Depth || (IsHosted && This.Of->PassesMallocOn) ||
      This.Of->IsPrebuilt || !findMallocBlock(This.Ptr, Kept) ||
      Kept.Serial != This.OldSerial || (Kept.Flags & PoolMemory))
    return;
  if (IsHosted) {
    PoolLocked Hold(*This.Thread);
    if (poolOf(*This.Of, This.Key).IsIgnored)
      return;
  }
  size_t Largest = This.Of->LargestSeen ? This.Of->LargestSeen : TypicalSlot;
  if (This.has(HasOldSize) ? This.OldSize == Kept.Size
                           : Kept.Size <= max(2 * Largest - 1, TypicalSlot))
    reportWrongAllocator(Kept, This.Rule->function(), This.From);
}

} // namespace deadbyte::pool
