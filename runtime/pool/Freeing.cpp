// The hooks of free.
#include "runtime/pool/Blocks.h"
#include "runtime/pool/Families.h"
#include "runtime/pool/Fill.h"
#include "runtime/pool/Hook.h"
#include "runtime/pool/Lanes.h"
#include "runtime/pool/Measures.h"
#include "runtime/pool/Surroundings.h"

namespace deadbyte::pool {

DEADBYTE_HOT void restoreSize(Hook &This, const Entry &Old) {
  bool IsRight = This.OldSize == Old.Size ||
                 (!This.IsInner && !This.Of->IsArena && Old.Tail);
  const uintptr_t End = IsRight ? Old.extentEnd() : Old.Address + This.OldSize;
  This.Call.OldSize = End - This.Call.Ptr;
}

DEADBYTE_HOT void restoreOperands(Hook &This, const Entry &Old) {
  This.Call.Ptr = Old.extentBegin();
  if (const PoolMeasures *Measures = measuresOf(*This.Rule))
    Measures->RestoreSize(This, Old);
}

DEADBYTE_HOT bool canDelay(const Hook &This, const Entry &Dying) {
  const Pool &Owner = *Dying.Owner;
  const Heap &Of = *This.Of;
  if (!This.Rule->Replay || Owner.Mode != HeapMode::Wrap || !Owner.IsKnown ||
      (Dying.Flags & Untouchable) || Of.Traits.BlocksArePools ||
      !Of.Traits.BudgetBlocks || (IsHosted && !Settings.QuarantineMB) ||
      Dying.Size > Of.budget())
    return false;
  // A collector would find the slot still in use.
  if (This.Depth && findCall(This.Thread->Calls, [&](const ActiveCall &Outer) {
        return Outer.Of == &Of &&
               (Outer.Key == Owner.Key || Outer.Key == NoKey || Outer.Closing);
      })) [[unlikely]]
    return false;
  // An argument that points into a frame would dangle.
  const uintptr_t *Argument = This.Call.Saved;
  for (unsigned Mask = This.Rule->Facts.SavedPointers; Mask;
       Mask /= 2, ++Argument) [[unlikely]]
    if (Mask % 2 && isOnOwnStack(*Argument))
      return false;
  return true;
}

DEADBYTE_HOT bool putOff(const PoolRule &Rule, const PoolCall &Call,
                         Entry &Dying) {
  const unsigned Count = Rule.Facts.SavedArguments;
  const size_t Bytes =
      IsHosted && (Rule.Facts.Flags & IgnoresBytes) ? 0U : Dying.Size;
  DelayedFree *Noted =
      Dying.Owner->Delayed.push(Dying, weightOf(Dying), Count, Bytes);
  if (!Noted) [[unlikely]]
    return false;
  Noted->Replay = Rule.Replay;
  Noted->Pointers = Rule.Facts.SavedPointers;
  uintptr_t *Arguments = Noted->arguments();
  copyWords(Arguments, Call.Saved, Count);
  if (!IsHosted || Bytes)
    copy(addressOf(Arguments + Count), Dying.Address, Bytes);
  return true;
}

bool delayFree(Hook &This, Entry &Dying) {
  Pool &Owner = *Dying.Owner;
  if (Owner.freesNothing()) {
    noteFreed(Dying, This.site(), Ending::Free);
    poison(Dying, Life::Poisoned);
    return true;
  }
  if (!putOff(*This.Rule, This.Call, Dying)) [[unlikely]]
    return false;
  noteFreed(Dying, This.site(), Ending::Free);
  poison(Dying, Life::Held);
  drain(This, Owner, SIZE_MAX);
  return true;
}

DEADBYTE_OUTLINE_IF_BARE DEADBYTE_HOT void finishFree(Hook &This,
                                                      Entry &Freed) {
  noteFreed(Freed, This.site(), Ending::Free);
  handBack(Freed);
  if (This.Of->IsPrebuilt && canStillRead(Freed))
    rememberBytes(Freed, Freed.Size);
}

DEADBYTE_HOT Entry *holdOld(const Hook &This) {
  const Entry *Old = This.Old;
  if (Old && !holdsAll(*This.Thread) &&
      (!holds(*This.Thread, *Old->Owner) || (Old->Flags & PoolMemory)))
      [[unlikely]]
    widen(*This.Thread);
  return This.liveEntry();
}

/// Says whether the real free is to run now.
static DEADBYTE_INLINE bool beginFree(Hook &This, Entry &Dying) {
  if (!This.IsInner)
    verifyAtFree(Dying, This.From);
  bool OnlyFrees = This.Role == PoolRole::Free || This.Of->hasOnlyRealloc();
  if (OnlyFrees && canDelay(This, Dying) && delayFree(This, Dying))
    return false;
  if (Dying.Owner->keepsPoison() && !(Dying.Flags & Untouchable)) {
    noteFreed(Dying, This.site(), Ending::Free);
    poison(Dying, Life::Poisoned);
  }
  restoreOperands(This, Dying);
  return true;
}

bool enterFree(Hook &This) {
  if (!This.Call.Ptr) [[unlikely]]
    return true;
  This.site();
  const Named Is = identify(This);
  Pool *Owner = This.Owner;
  bool Runs = Is == Named::Unknown;
  if (Is == Named::Recorded) [[likely]]
    Runs = beginFree(This, *This.Old);
  else if (IsHosted && Is == Named::Served && Owner)
    unlistServed(*Owner, This.Ptr);
  if (This.Of->Families && Is != Named::Reported)
    This.Of->Families->BeginFree(This);
  unlockPools(*This.Thread);
  if (IsHosted && Is == Named::Served) {
    if (This.Closing)
      This.Of->Families->EndFree(This);
    freeServed({This.Ptr, This.OldSerial}, This.site(), This.From);
  }
  if (Block Stranger;
      Is == Named::Unknown && findMallocBlock(This.Ptr, Stranger))
    This.OldSerial = Stranger.Serial;
  This.Next = Plan::Free;
  return Runs;
}

bool leaveFree(Hook &This) {
  if (This.Closing)
    This.Of->Families->EndFree(This);
  if (!This.isAccepted())
    return false;
  if (!This.Old) {
    if (This.OldSerial)
      checkMallocBlock(This);
    return false;
  }
  PoolLocked Hold(*This.Thread, This.Old->Owner);
  if (Entry *Old = holdOld(This);
      Old && askLibraryAbout(*Old) != Verdict::InUse)
    finishFree(This, *Old);
  return false;
}

} // namespace deadbyte::pool
