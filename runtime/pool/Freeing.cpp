// The hooks of free, and the delayed frees.
#include "runtime/block/Faults.h"
#include "runtime/platform/Guard.h"
#include "runtime/pool/Blocks.h"
#include "runtime/pool/Hook.h"
#include "runtime/pool/Surroundings.h"

namespace deadbyte::pool {

/// Whether the call names a pool that the block is not from.
static bool isWrongPool(const Hook &This, const Pool *Owner) {
  uintptr_t Key = This.pending().Key;
  return Owner && Key != NoKey && Owner->Key != Key && Owner->Key != NoKey &&
         Owner->IsKnown && !This.Of.Traits.BlocksArePools;
}

/// The allocator's own calls are never errors. An entry of a prebuilt heap that
/// is only observed may be stale.
static bool canJudge(const Hook &This, const Pool *Owner) {
  return !This.pending().IsInner &&
         (!Owner || (!Owner->HasEnded && !(Owner->Of->IsPrebuilt &&
                                           Owner->Mode == HeapMode::Observe)));
}

static DEADBYTE_COLD void reportWrongPool(const Hook &This,
                                          const Block &Subject) {
  Headline Line;
  Line << This.Rule.Function << " of a " << Subject.Size
       << "-byte block that came from another pool of " << Subject.Heap;
  reportFault(Kind::MismatchedFree, Line.text(), Subject.Address, &Subject,
              This.From, This.Rule.Function);
}

static DEADBYTE_COLD void reportNotLive(const Hook &This, const Block &Near) {
  uintptr_t Address = This.Call.Ptr;
  Headline Line;
  Line << This.Rule.Function << " of ";
  if (Address == Near.Address)
    Line << "a " << Near.Size << "-byte block that is already freed";
  else
    describePlace(Line << "a pointer ", Address, Near);
  reportFault(Address == Near.Address ? Kind::DoubleFree : Kind::InvalidFree,
              Line.text(), Address, &Near, This.From, This.Rule.Function);
}

/// An arena's realloc is told how much to copy, which can be less.
static bool hasWrongSize(const Hook &This, size_t Size) {
  return This.has(HasOldSize) && This.Call.OldSize != Size &&
         (This.Rule.Facts.Role == PoolRole::Free || !This.Of.isArena());
}

static DEADBYTE_COLD void reportWrongSize(const Hook &This,
                                          const Block &Subject) {
  reportWrongMeasure(Subject, This.Rule.Function, "size", This.Call.OldSize,
                     Subject.Size, This.From);
}

static void checkMeasures(const Hook &This, const Entry &Subject) {
  unsigned Stated = codeOfAlignment(This.Call.Align);
  if (hasWrongSize(This, Subject.Size) && !(Subject.Flags & Stretched) &&
      canJudge(This, Subject.Owner))
    reportWrongSize(This, factsOf(Subject));
  else if (Stated != Subject.Alignment && Stated && Subject.Alignment &&
           This.Rule.Facts.Role == PoolRole::Free &&
           canJudge(This, Subject.Owner))
    reportWrongMeasure(factsOf(Subject), This.Rule.Function, "alignment",
                       This.Call.Align, size_t{1} << (Subject.Alignment - 1),
                       This.From);
}

static bool isBeingFreed(const Hook &This, const Entry &Subject) {
  for (const ActiveCall &Each : This.Thread.Calls)
    if (Each.Ptr == Subject.extentBegin() && Each.Of == Subject.Owner->Of &&
        (Each.Key == Subject.Owner->Key || Each.Key == NoKey))
      return true;
  return false;
}

/// Several nested entries can start at one address.
static Entry *findOwnEntry(const Hook &This) {
  uintptr_t Ptr = This.Call.Ptr;
  auto IsOwn = [&](const Entry &Each) {
    return Each.Address == Ptr && Each.Owner->Of == &This.Of &&
           !isWrongPool(This, Each.Owner) && !isBeingFreed(This, Each);
  };
  Entry *Innermost = findEntry(Ptr);
  if (!Innermost || IsOwn(*Innermost)) [[likely]]
    return Innermost;
  return searchEntries(Ptr, Ptr + 1, IsOwn);
}

static bool takeEmptyBlock(const Hook &This) {
  uint32_t *Count = This.Of.EmptyBlocks.find(This.Call.Ptr);
  if (This.has(HasOldSize) && This.Call.OldSize)
    return false;
  if (Count && !--*Count)
    This.Of.EmptyBlocks.erase(This.Call.Ptr);
  return Count || (This.has(HasOldSize) && This.Of.isArena());
}

/// Reports a pointer that is not at one of the pool's own entries, if it is
/// surely something else.
static DEADBYTE_COLD bool reportStranger(const Hook &This) {
  uintptr_t Ptr = This.Call.Ptr;
  // An allocator may give back memory that it got unseen.
  if (!This.Thread.Calls.empty() && This.Thread.Calls.back().HidesAccesses)
    return false;
  if (const Pool *Named = findPool(This.Of, This.pending().Key);
      Named && Named->IsIgnored)
    return false;
  Kind Which = Kind::InvalidFree;
  const char *Phrase = nullptr;
  Block Near;
  if (isFillPointer(Ptr, Which, Phrase)) {
    reportBadFree(Ptr, This.Rule.Function, This.From);
    return true;
  }
  const Entry *Found = findEntry(Ptr);
  if (Found && !canJudge(This, Found->Owner))
    return false;
  if (!findBlock(Ptr, Near) || !Near.InPool)
    return false;
  bool IsOwnHeap = Text(Near.Heap) == This.Of.Name;
  if (Near.Address == Ptr && Near.Live) {
    if (IsOwnHeap)
      reportWrongPool(This, Near);
    else
      reportWrongAllocator(Near, This.Rule.Function, This.From);
    return true;
  }
  // A block that is not live may have been handed out again unseen, and one of
  // another pool may be where this pool's memory comes from.
  bool IsDoubleFree = Near.Address == Ptr && !This.Of.IsPrebuilt;
  bool IsInterior =
      Near.Live && !isWrongPool(This, Found ? Found->Owner : nullptr);
  if (!IsOwnHeap || This.Of.isArena() || !(IsDoubleFree || IsInterior))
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

static Named identifyFreed(const Hook &This, Entry &Freed) {
  // Giving a block back to an arena that was reset does nothing.
  if (This.pending().IsInner || !isSurelyFreed(Freed) ||
      (Freed.FreedBy != Ending::Free && !Freed.Owner->needsFrees()))
    return {Named::Unknown};
  reportNotLive(This, factsOf(Freed));
  return {Named::Reported};
}

static Named identifyServed(const Hook &This, const Block &Facts, Pool *Owner) {
  if (!Facts.Live) {
    if (!Facts.FreedBy || This.Rule.Facts.Role == PoolRole::Realloc ||
        This.Of.Traits.NeedsFrees)
      reportNotLive(This, Facts);
    return {Named::Reported};
  }
  if (canJudge(This, Owner)) {
    if (isWrongPool(This, Owner))
      reportWrongPool(This, Facts);
    else if (hasWrongSize(This, Facts.Size))
      reportWrongSize(This, Facts);
  }
  return {Named::Served, nullptr, Owner, Facts.Serial, Facts.Size};
}

Named identify(const Hook &This) {
  Pending &Now = This.pending();
  Now.Ptr = This.Call.Ptr;
  Now.OldSize = This.Call.OldSize;
  if (takeEmptyBlock(This)) [[unlikely]]
    return {Named::Unknown};
  Entry *Found = findOwnEntry(This);
  if (Found && looksReplaced(*Found)) [[unlikely]] {
    forget(*Found);
    return {Named::Unknown};
  }
  if (Found && Found->State == Life::Live) [[likely]] {
    checkMeasures(This, *Found);
    return {Named::Recorded, Found, Found->Owner};
  }
  if (Found)
    return identifyFreed(This, *Found);
  Block Facts;
  Pool *Owner = nullptr;
  if (findServed(This.Of, Now.Ptr, Facts, Owner)) {
    if (!Owner)
      Owner = findPool(This.Of, Now.Key);
    return identifyServed(This, Facts, Owner);
  }
  return {reportStranger(This) ? Named::Reported : Named::Unknown};
}

/// The size that the real function is to be told.
static size_t realSizeOf(const Hook &This, const Entry &Old) {
  size_t Given = This.pending().OldSize;
  bool IsRight =
      Given == Old.Size || (!This.pending().IsInner && !This.Of.isArena() &&
                            Old.Owner->Mode == HeapMode::Wrap && Old.Tail);
  return IsRight ? Old.extentSize() : Given + Old.front();
}

void restoreOperands(const Hook &This, const Entry &Old) {
  This.Call.Ptr = Old.extentBegin();
  This.Call.OldSize = realSizeOf(This, Old);
}

static size_t budgetOf(const Heap &Of) {
  if (Of.Traits.BudgetBytes != HeapTraits::Unlimited)
    return Of.Traits.BudgetBytes;
  return Of.Traits.BudgetBlocks != HeapTraits::Unlimited
             ? SIZE_MAX
             : Settings.PoolQuarantineKB * KiB;
}

bool canDelay(const Hook &This, const Entry &Dying) {
  const Pool &Owner = *Dying.Owner;
  if (!This.Rule.Replay || Owner.Mode != HeapMode::Wrap || !Owner.IsKnown ||
      (Dying.Flags & Untouchable) || This.Of.Traits.BlocksArePools ||
      !This.Of.Traits.BudgetBlocks || !Settings.QuarantineMB ||
      Dying.Size > budgetOf(This.Of))
    return false;
  // A collector would find the slot still in use.
  for (size_t I = 0; I < This.pending().Depth; ++I)
    if (const ActiveCall &Outer = This.Thread.Calls[I];
        Outer.Of == &This.Of &&
        (Outer.Key == Owner.Key || Outer.Key == NoKey || Outer.Closing))
      return false;
  // An argument that points into a frame would dangle.
  for (unsigned Mask = This.Rule.Facts.SavedPointers; Mask; Mask &= Mask - 1)
    if (isOnOwnStack(This.Call.Saved[__builtin_ctz(Mask)]))
      return false;
  return true;
}

/// Makes the oldest delayed free of a pool.
static void evict(const Hook &This, Pool &Owner) {
#ifdef __linux__
  // What has waited in the quarantine has left the cache.
  if (const DelayedFree *Later = Owner.Delayed.upcoming(4)) {
    __builtin_prefetch(Later->Held);
    prefetchBlock(*Owner.Delayed.upcoming(2)->Held);
  }
#endif
  DelayedFree &Oldest = Owner.Delayed.oldest();
  Entry &Held = *Oldest.Held;
  uintptr_t Serial = Oldest.Serial;
  if (!Held.is(Serial) || Held.State != Life::Held) {
    Owner.Delayed.pop();
    return;
  }
  verify(Held, {"at eviction"});
  uintptr_t Saved = Oldest.bytes();
  if (Oldest.ByteCount)
    forEachUnkept(Held, [&](uintptr_t Begin, uintptr_t End) {
      copyBytes(pointerTo(Begin), pointerTo(Saved + Begin - Held.Address),
                End - Begin);
    });
  uintptr_t Arguments[MaxSavedArguments];
  for (unsigned I = 0; I < Oldest.ArgumentCount; ++I)
    Arguments[I] = Oldest.arguments()[I];
  PoolReplay Replay = Oldest.Replay;
  // The program may have freed what one of them points to.
  for (unsigned Mask = Oldest.Pointers; Mask; Mask &= Mask - 1)
    if (!isValidRange(Arguments[__builtin_ctz(Mask)], 1))
      Replay = nullptr;
  Owner.Delayed.pop();
  handBack(Held);
  if (!Replay)
    return;

  uintptr_t Ptr = Held.extentBegin();
  size_t Size = Held.extentSize();
  size_t Depth = This.Thread.Calls.size();
  This.beginCall(PoolRole::Free, Owner.Key, Ptr);
  unlockPools(This.Thread);
  Guard::suspend([&] { Replay(Ptr, Size, Arguments); });
  lockPools(This.Thread);
  This.Thread.Calls.truncate(Depth);
  if (This.Of.IsPrebuilt && Held.is(Serial) && canStillRead(Held))
    rememberBytes(Held, Held.Size);
}

void drain(const Hook &This, Pool &Owner, size_t Keep) {
  retain(Owner);
  while (Owner.Delayed.size() > Keep)
    evict(This, Owner);
  release(Owner);
}

static bool isOverBudget(const Pool &Owner) {
  const Quarantine &Delayed = Owner.Delayed;
  return Delayed.size() &&
         (Delayed.weight() > budgetOf(*Owner.Of) ||
          Delayed.size() > Owner.Of->Traits.BudgetBlocks ||
          Quarantine::totalWeight() / MiB >= Settings.QuarantineMB);
}

bool delayFree(const Hook &This, Entry &Dying) {
  Pool &Owner = *Dying.Owner;
  if (Owner.FreesNothing) {
    noteFreed(Dying, This.site(), Ending::Free);
    poison(Dying, Life::Poisoned);
    return true;
  }
  uint16_t Count = This.Rule.Facts.SavedArguments;
  DelayedFree *Noted =
      Owner.Delayed.push({.Held = &Dying,
                          .Serial = Dying.Serial,
                          .Replay = This.Rule.Replay,
                          .Weight = weightOf(Dying),
                          .ByteCount = This.has(IgnoresBytes) ? 0U : Dying.Size,
                          .ArgumentCount = Count,
                          .Pointers = This.Rule.Facts.SavedPointers});
  if (!Noted)
    return false;
  for (unsigned I = 0; I < Count; ++I)
    Noted->arguments()[I] = This.Call.Saved[I];
  copyBytes(pointerTo(Noted->bytes()), pointerTo(Dying.Address),
            Noted->ByteCount);
  noteFreed(Dying, This.site(), Ending::Free);
  poison(Dying, Life::Held);
  retain(Owner);
  while (isOverBudget(Owner))
    evict(This, Owner);
  release(Owner);
  return true;
}

void finishFree(const Hook &This, Entry &Freed) {
  noteFreed(Freed, This.site(), Ending::Free);
  handBack(Freed);
  if (This.Of.IsPrebuilt && canStillRead(Freed))
    rememberBytes(Freed, Freed.Size);
}

bool enterFree(const Hook &This) {
  Pending &Now = This.pending();
  if (!This.Call.Ptr)
    return true;
  This.site();
  Named Old;
  {
    PoolLocked Hold(This.Thread);
    Old = identify(This);
    if (Old.Is == Named::Recorded) {
      Entry &Dying = *Old.Record;
      if (!Now.IsInner)
        verify(Dying, {"at free", &This.From});
      bool OnlyFrees = This.Rule.Facts.Role == PoolRole::Free ||
                       (!This.Of.HasAlloc && !This.Of.Traits.HasFree);
      if (OnlyFrees && canDelay(This, Dying) && delayFree(This, Dying))
        return false;
      if (Dying.Owner->keepsPoison() && !(Dying.Flags & Untouchable)) {
        noteFreed(Dying, This.site(), Ending::Free);
        poison(Dying, Life::Poisoned);
      }
      Now.name(Dying);
      restoreOperands(This, Dying);
    } else if (Old.Is == Named::Served) {
      unlistServed(Now.Ptr);
    }
    if (This.Of.Traits.BlocksArePools && Old.Is != Named::Reported)
      if (Pool *Children = findPool(This.Of, Now.Ptr))
        beginClosing(This, *Children);
  }
  if (Old.Is == Named::Served) {
    finishClosing(This, Ending::Free);
    freeServed({Now.Ptr, Old.Serial}, This.site(), This.From);
  }
  if (Old.Is == Named::Served || Old.Is == Named::Reported)
    return false;
  Block Stranger;
  if (!Now.Old && findMallocBlock(Now.Ptr, Stranger))
    Now.OldSerial = Stranger.Serial;
  Now.Next = Plan::Free;
  return true;
}

/// A block from malloc that the allocator keeps, instead of passing it on to
/// free, is in the wrong hands. A large one may be a gift of new slots.
static DEADBYTE_COLD void checkMallocBlock(const Hook &This) {
  constexpr size_t TypicalSlot = 64;
  const Pending &Now = This.pending();
  Block Kept;
  if (Now.Depth || This.Of.PassesMallocOn || This.Of.IsPrebuilt ||
      !findMallocBlock(Now.Ptr, Kept) || Kept.Serial != Now.OldSerial ||
      (Kept.Flags & PoolMemory))
    return;
  {
    PoolLocked Hold(This.Thread);
    if (Now.Key != NoKey && poolOf(This.Of, Now.Key).IsIgnored)
      return;
  }
  size_t Largest = This.Of.LargestSeen ? This.Of.LargestSeen : TypicalSlot;
  if (This.has(HasOldSize) ? Now.OldSize == Kept.Size
                           : Kept.Size <= max(2 * Largest - 1, TypicalSlot))
    reportWrongAllocator(Kept, This.Rule.Function, This.From);
}

void leaveFree(const Hook &This) {
  const Pending &Now = This.pending();
  if (!This.isAccepted()) {
    abandonClosing(This);
    return;
  }
  finishClosing(This, Ending::Free);
  if (!Now.Old) {
    if (Now.OldSerial)
      checkMallocBlock(This);
    return;
  }
  PoolLocked Hold(This.Thread);
  if (Entry *Old = Now.liveEntry();
      Old && askLibraryAbout(*Old) != Verdict::InUse)
    finishFree(This, *Old);
}

} // namespace deadbyte::pool
