// The hooks of alloc, and what those of realloc share with them.
#include "abi/Abi.h"
#include "runtime/block/Serial.h"
#include "runtime/pool/Blocks.h"
#include "runtime/pool/Families.h"
#include "runtime/pool/Fill.h"
#include "runtime/pool/Hook.h"
#include "runtime/pool/Measures.h"
#include "runtime/pool/Surroundings.h"

namespace deadbyte::pool {

DEADBYTE_HOT void fitPads(const Hook &This, Pads &Chosen) {
  constexpr size_t LargestFront = KiB;
  const size_t Unit = This.Call.Unit;
  const size_t Align = This.Call.Align;
  if (Unit - 1 >= LargestPad) {
    Chosen.Tail = SIZE_MAX;
    return;
  }
  if (Align > MinPadBytes && isPowerOfTwo(Align))
    Chosen.Tail = Align;
  if (This.Next == Plan::Resize)
    Chosen.FrontLog = This.FrontLog;
  else if (This.Of->Traits.Pads == HeapPads::Both &&
           Chosen.Tail <= LargestFront)
    Chosen.FrontLog = floorLog2(Chosen.Tail) - 3;
  const size_t Bytes = bytesOfFront(Chosen.FrontLog) + Chosen.Tail;
  Chosen.Count = This.Size + Bytes;
  if (!IsHosted || Unit != 1) [[unlikely]] {
    const size_t Rest = Unit - 1 - ((Bytes - 1) % Unit);
    Chosen.Tail += Rest;
    Chosen.Count = (Chosen.Count + Rest) / Unit;
  }
}

static DEADBYTE_INLINE void choosePads(Hook &This, const Pool &In) {
  constexpr uint32_t Needed = CanSetSize | CanSetResult;
  if (In.Mode != HeapMode::Wrap || This.Of->Traits.Pads == HeapPads::None ||
      (This.RuleFlags & Needed) != Needed)
    return;
  Pads Chosen{MinPadBytes, 0, This.Size + MinPadBytes};
  if (const PoolMeasures *Measures = measuresOf(*This.Rule))
    Measures->FitPads(This, Chosen);
  if (Chosen.Tail > LargestPad || Chosen.Count > This.Rule->Facts.LargestCount)
      [[unlikely]]
    return;
  This.Tail = Chosen.Tail;
  This.FrontLog = Chosen.FrontLog;
}

/// A block that the real function resizes keeps its front pad in any case.
static DEADBYTE_INLINE void askFor(Hook &This, bool Padded) {
  This.IsPadded = Padded && This.Tail;
  This.Call.Size = This.Size;
  if (This.IsPadded || This.Next == Plan::Resize)
    This.Call.Size += This.front() + (Padded ? This.Tail : 0);
}

DEADBYTE_HOT void askForPads(Hook &This, const Pool &In) {
  choosePads(This, In);
  askFor(This, true);
}

bool serve(Hook &This) {
  uintptr_t Address =
      allocateServed(This.Size, This.Call.Align, This.has(IsZeroed), This.From);
  This.Call.Result = Address;
  if (!Address)
    return !This.has(NeverReturnsNull);
  PoolLocked Hold(*This.Thread, likelyPool(This));
  listServed(poolOfCall(This), Address);
  return true;
}

DEADBYTE_OUTLINE_IF_BARE DEADBYTE_HOT bool drawSerial(Hook &This) {
  while (!(This.Serial = nextSerial(thisThread(), This.From))) [[unlikely]]
    if (This.has(CanSetResult) && !This.has(NeverReturnsNull)) {
      This.Call.Result = 0;
      return false;
    }
  This.site();
  return true;
}

/// For a pool that would throw if it were asked for the pads too.
static DEADBYTE_COLD bool mustBorrow(Hook &This) {
  askFor(This, false);
  PoolLocked Hold(*This.Thread);
  Pool &In = poolOfCall(This);
  return wouldThrow(In, This.Size, This.Call.Align) && mayBorrow(In, This.Size);
}

static DEADBYTE_APART const Pool &lookUpPool(const Hook &This) {
  PoolLocked Hold(*This.Thread, nullptr);
  return poolOfCall(This);
}

DEADBYTE_HOT bool enterAlloc(Hook &This) {
  This.Size = This.Call.Size;
  This.Next = Plan::Untracked;
  if (This.IsInner || This.Size - 1 >= LargestBlock) [[unlikely]]
    return true;
  // What is read of it here never changes.
  const Pool *In = likelyPool(This);
  if (!In || !isPoolOf(*In, This)) [[unlikely]]
    In = &lookUpPool(This);
  if (In->IsIgnored) [[unlikely]]
    return true;
  This.Next = Plan::Allocate;
  bool Serves =
      IsHosted && In->Mode == HeapMode::Replace && This.has(CanSetResult);
  if (!Serves) {
    askForPads(This, *In);
    Serves =
        wouldThrow(*In, This.Call.Size, This.Call.Align) && mustBorrow(This);
  }
  return !(Serves && serve(This)) && drawSerial(This);
}

/// Our pads and our quarantine must not be why an allocation fails. The pads go
/// first, in case the size is one that the pool never serves.
DEADBYTE_COLD bool recover(Hook &This) {
  if (!This.Size || This.IsInner)
    return false;
  if (This.IsPadded) {
    askFor(This, false);
    return true;
  }
  const Heap &Of = *This.Of;
  {
    PoolLocked Hold(*This.Thread);
    Pool *Full = findPoolOfCall(This);
    if (Full && Full->Delayed.size()) {
      drain(This, *Full, Full->Delayed.size() / 2);
      if (This.Next != Plan::Untracked)
        askFor(This, true);
      return true;
    }
    if (Full && hasRoomSince(This, *Full))
      return true;
    if (!Full || This.Next != Plan::Allocate || !Of.IsArena || Of.IsPrebuilt ||
        !This.has(CanSetResult) || This.has(CanRefuse) ||
        !mayBorrow(*Full, This.Size))
      return false;
    nameServedAt(This.From, Of, Ending::Free);
  }
  serve(This);
  return false;
}

void noteUntracked(Hook &This) {
  Heap &Of = *This.Of;
  const uintptr_t Address = This.Call.Result;
  const uintptr_t End = Address + max<size_t>(This.Size, 1);
  if (!holdsAll(*This.Thread))
    if (const Pool *In = findPoolOfCall(This);
        !In || (!This.IsInner && (!This.Size || Of.Traits.BlocksArePools)) ||
        !claim(*This.Thread, *In, Address, End))
      widen(*This.Thread);
  forgetFreed(Address, End);
  This.Call.Result += This.front();
  if (This.IsInner)
    return;
  if (!This.Size && !Of.IsArena)
    ++Of.EmptyBlocks[Address];
  if (Of.Families)
    Of.Families->NoteUntracked(This, Address);
}

DEADBYTE_HOT Entry entryFor(const Hook &This, Pool &In) {
  Entry Made{This.Call.Result, &In, This.Serial, Life::Live};
  Made.Size = This.Size;
  Made.Allocated = This.Where;
  Made.Tail = This.Tail;
  Made.Alignment = codeOfAlignment(This.Call.Align);
  Made.FrontLog = This.FrontLog;
  return Made;
}

void recordResult(Hook &This, Pool &In, size_t Kept) {
  if (!This.IsPadded) {
    This.Tail = 0;
    if (This.Next != Plan::Resize)
      This.FrontLog = 0;
  }
  This.Call.Result += This.front();
  Entry Wanted = entryFor(This, In);
  if (In.Mode != HeapMode::Observe)
    fillNew(Wanted, Kept, This.has(IsZeroed) ? 0 : FreshByte);
  const size_t Around = This.Of->Traits.HasFree ? HeaderBytes : 0;
  if (!claim(*This.Thread, In, Wanted.extentBegin() - Around,
             Wanted.extentEnd() + Around)) [[unlikely]] {
    widen(*This.Thread);
    Wanted.Owner = &poolOfCall(This);
  }
  admit(Wanted);
}

bool leaveAlloc(Hook &This) {
  if (hasFailed(This)) [[unlikely]]
    return recover(This);
  PoolLocked Hold(*This.Thread, likelyPool(This));
  if (This.Next == Plan::Untracked) [[unlikely]]
    noteUntracked(This);
  else
    recordResult(This, poolOfCall(This), 0);
  return false;
}

} // namespace deadbyte::pool
