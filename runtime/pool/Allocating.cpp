// The hooks of alloc, realloc and size_of.
#include "abi/Abi.h"
#include "runtime/block/Serial.h"
#include "runtime/pool/Blocks.h"
#include "runtime/pool/Hook.h"
#include "runtime/pool/Surroundings.h"

namespace deadbyte::pool {

static size_t frontOf(const Pending &Now) {
  return Entry{.FrontLog = Now.FrontLog}.front();
}

/// Chooses the pads, if the size parameter can hold them too.
static void choosePads(const Hook &This, const Pool &In) {
  Pending &Now = This.pending();
  const PoolCall &Call = This.Call;
  if (In.Mode != HeapMode::Wrap || In.Pads == HeapPads::None ||
      !This.has(CanSetSize) || !This.has(CanSetResult) || !Call.Unit)
    return;
  constexpr size_t LargestFront = KiB;
  size_t Tail =
      max<size_t>(MinPadBytes, isPowerOfTwo(Call.Align) ? Call.Align : 0);
  size_t Front = 0;
  if (Now.Next == Plan::Resize)
    Front = frontOf(Now);
  else if (In.Pads == HeapPads::Both && Tail <= LargestFront)
    Front = Tail;
  if (Call.Unit > LargestPad)
    return;
  if (Call.Unit != 1)
    Tail += (Call.Unit - ((Front + Tail) % Call.Unit)) % Call.Unit;
  uint64_t Count = uint64_t{Now.Size} + Front + Tail;
  if (Call.Unit != 1)
    Count = (Now.Size + Front + Tail) / Call.Unit;
  if (Tail > LargestPad || Count >> This.Rule.Facts.SizeBits)
    return;
  Now.Tail = Tail;
  Now.FrontLog = Front ? floorLog2(Front) - 3 : 0;
}

/// A block that the real function resizes keeps its front pad in any case.
static void askFor(const Hook &This, bool Padded) {
  Pending &Now = This.pending();
  Now.IsPadded = Padded && Now.Tail;
  This.Call.Size =
      Now.Size + (Now.IsPadded ? Now.Tail : 0) +
      (Now.IsPadded || Now.Next == Plan::Resize ? frontOf(Now) : 0);
}

/// Allocates from the main heap, and says whether that ends the call.
static bool serve(const Hook &This, uintptr_t Key) {
  uintptr_t Address = allocateServed(This.pending().Size, This.Call.Align,
                                     This.has(IsZeroed), This.From);
  This.Call.Result = Address;
  if (!Address)
    return !This.has(NeverReturnsNull);
  PoolLocked Hold(This.Thread);
  listServed(poolOf(This.Of, Key), Address);
  return true;
}

/// False if this allocation is the one that fail_on_serial names.
static bool drawSerial(const Hook &This) {
  Pending &Now = This.pending();
  Now.Serial = nextSerial(This.State, This.From);
  if (!Now.Serial && This.has(CanSetResult) && !This.has(NeverReturnsNull)) {
    This.Call.Result = 0;
    return false;
  }
  if (!Now.Serial)
    Now.Serial = nextSerial(This.State, This.From);
  This.site();
  return true;
}

static bool beginAllocation(const Hook &This, Plan Next) {
  Pending &Now = This.pending();
  Now.Size = This.Call.Size;
  Now.Next = Plan::Untracked;
  if (Now.IsInner || Now.Size - 1 >= LargestBlock) [[unlikely]]
    return true;
  bool Serves = false;
  {
    PoolLocked Hold(This.Thread);
    Pool &In = poolOf(This.Of, Now.Key);
    if (In.IsIgnored)
      return true;
    Now.Next = Next;
    choosePads(This, In);
    askFor(This, true);
    if (wouldThrow(In, This.Call.Size, This.Call.Align)) [[unlikely]] {
      askFor(This, false);
      Serves =
          wouldThrow(In, Now.Size, This.Call.Align) && mayBorrow(In, Now.Size);
    }
    Serves |= In.Mode == HeapMode::Replace && This.has(CanSetResult) &&
              Next == Plan::Allocate;
  }
  if (Serves && serve(This, Now.Key))
    return false;
  return drawSerial(This);
}

bool enterAlloc(const Hook &This) {
  return beginAllocation(This, Plan::Allocate);
}

/// A block that is also a pool keeps its children when it moves.
static void holdChildren(const Hook &This) {
  if (!This.Of.Traits.BlocksArePools)
    return;
  PoolLocked Hold(This.Thread);
  Pending &Now = This.pending();
  if ((Now.Closing = findPool(This.Of, Now.Ptr)))
    retain(*Now.Closing);
}

static void moveChildren(const Hook &This) {
  Pool *Children = This.pending().Closing;
  if (!Children)
    return;
  PoolLocked Hold(This.Thread);
  if (This.Call.Result && !Children->HasEnded)
    setKey(*Children, This.Call.Result);
  release(*Children);
}

static bool reallocateServed(const Hook &This, const Named &Old,
                             uintptr_t Key) {
  const Pending &Now = This.pending();
  if (!Now.Size) {
    This.Call.Result = This.Of.isArena() ? 0 : Now.Ptr;
    return false;
  }
  serve(This, Key);
  if (!This.Call.Result)
    return false;
  copyBytes(pointerTo(This.Call.Result), pointerTo(Now.Ptr),
            min(Old.Size, Now.Size));
  holdChildren(This);
  moveChildren(This);
  {
    PoolLocked Hold(This.Thread);
    unlistServed(Now.Ptr);
  }
  freeServed({Now.Ptr, Old.Serial}, This.site(), This.From);
  return false;
}

/// Moving a block each time shows stale pointers. Only a function that is its
/// heap's sole way to allocate and free can be trusted to do both on request.
static bool canRelocate(const Hook &This, const Entry &Old) {
  constexpr size_t LargestMoved = 4 * KiB;
  return !This.Of.HasAlloc && !This.Of.Traits.HasFree &&
         !This.has(KeepsAtZero) && Old.Size <= LargestMoved &&
         canDelay(This, Old);
}

static void beginResize(const Hook &This, const Entry &Old) {
  Pending &Now = This.pending();
  Now.Next = Plan::Resize;
  Now.FrontLog = Old.FrontLog;
  Now.Tail = 0;
  choosePads(This, *Old.Owner);
  askFor(This, true);
  restoreOperands(This, Old);
}

bool enterRealloc(const Hook &This) {
  PoolCall &Call = This.Call;
  Pending &Now = This.pending();
  if (!Call.Ptr)
    return enterAlloc(This);
  if (!Call.Size && !This.has(KeepsAtZero)) {
    Call.Result = 0;
    return enterFree(This);
  }
  Now.Size = Call.Size;
  Now.Next = Plan::Untracked;
  Named Old;
  uintptr_t Key = Now.Key;
  {
    PoolLocked Hold(This.Thread);
    Old = identify(This);
    if (Old.Owner && !Old.Owner->HasEnded)
      Key = Old.Owner->Key;
    if (Old.Is == Named::Recorded) {
      verify(*Old.Record, {"at free", &This.From});
      Now.Key = Key;
      Now.name(*Old.Record);
      if (Now.Size - 1 >= LargestBlock || Now.IsInner) {
        restoreOperands(This, *Old.Record);
        Call.Size += Call.Size ? Old.Record->front() : 0;
        Now.FrontLog = Call.Size ? Old.Record->FrontLog : 0;
      } else if (canRelocate(This, *Old.Record)) {
        Now.Next = Plan::Relocate;
        choosePads(This, *Old.Owner);
        askFor(This, true);
        Call.Ptr = Call.OldSize = 0;
      } else {
        beginResize(This, *Old.Record);
      }
    }
  }
  if (Old.Is == Named::Served)
    return reallocateServed(This, Old, Key);
  if (Old.Is == Named::Reported) {
    Call.Result = 0;
    return !This.has(CanSetResult);
  }
  if (Old.Is == Named::Recorded)
    This.site();
  if (Now.Next != Plan::Untracked && !drawSerial(This))
    return false;
  holdChildren(This);
  return true;
}

/// Our pads and our quarantine must not be why an allocation fails. The pads go
/// first, in case the size is one that the pool never serves. Says whether the
/// real function is to be tried again.
static DEADBYTE_COLD bool recover(const Hook &This) {
  Pending &Now = This.pending();
  {
    PoolLocked Hold(This.Thread);
    if (Now.IsPadded) {
      askFor(This, false);
      return true;
    }
    if (Entry *Old = Now.liveEntry(); Old && Now.Next == Plan::Relocate) {
      This.Call.OldSize = Now.OldSize;
      beginResize(This, *Old);
      return true;
    }
    Pool *Full = findPool(This.Of, Now.Key);
    if (Full && Full->Delayed.size()) {
      drain(This, *Full, Full->Delayed.size() / 2);
      if (Now.Next != Plan::Untracked)
        askFor(This, true);
      return true;
    }
    if (!Full || Now.Next != Plan::Allocate || !This.Of.isArena() ||
        This.Of.IsPrebuilt || !This.has(CanSetResult) || This.has(CanRefuse) ||
        !mayBorrow(*Full, Now.Size))
      return false;
    nameServedAt(This.From, This.Of, Ending::Free);
  }
  serve(This, Now.Key);
  return false;
}

static void noteUntracked(const Hook &This) {
  Pending &Now = This.pending();
  uintptr_t Address = This.Call.Result;
  PoolLocked Hold(This.Thread);
  if (Entry *Old = Now.liveEntry())
    finishFree(This, *Old);
  forgetFreed(Address, Address + max<size_t>(Now.Size, 1));
  if (!Now.Size && !Now.IsInner && !This.Of.isArena())
    ++This.Of.EmptyBlocks[Address];
  This.Call.Result += frontOf(Now);
  // An empty block is the usual way to make a context for others.
  if (This.Of.Traits.BlocksArePools && !Now.Ptr && !Now.IsInner)
    setParent(poolOf(This.Of, Address), &poolOf(This.Of, Now.Key));
}

static bool finishAllocation(const Hook &This) {
  Pending &Now = This.pending();
  PoolCall &Call = This.Call;
  if (!This.isAccepted() || !Call.Result) [[unlikely]]
    return Now.Size && !Now.IsInner && recover(This);
  if (Now.Next == Plan::Untracked) [[unlikely]] {
    noteUntracked(This);
    return false;
  }

  bool HasFront = Now.IsPadded || Now.Next == Plan::Resize;
  PoolLocked Hold(This.Thread);
  Pool &In = poolOf(This.Of, Now.Key);
  Entry Wanted = {
      .Address = Call.Result + (HasFront ? frontOf(Now) : 0),
      .Owner = &In,
      .Serial = Now.Serial,
      .Size = static_cast<uint32_t>(Now.Size),
      .Allocated = Now.Where,
      .Tail = static_cast<uint16_t>(Now.IsPadded ? Now.Tail : 0),
      .Alignment = static_cast<uint8_t>(codeOfAlignment(Call.Align)),
      .State = Life::Live,
      .FrontLog = static_cast<unsigned char>(HasFront ? Now.FrontLog : 0)};
  Entry *Old = Now.liveEntry();
  size_t Kept = min<size_t>(Now.OldEntrySize, Now.Size);
  if (Old && Now.Next == Plan::Resize)
    finishFree(This, *Old);
  if (In.Mode != HeapMode::Observe)
    fillNew(Wanted, Kept, This.has(IsZeroed) ? 0 : FreshByte);
  admit(Wanted);
  Call.Result = Wanted.Address;
  if (Now.Next == Plan::Relocate) {
    copyBytes(pointerTo(Wanted.Address), pointerTo(Now.Ptr), Kept);
    if ((Old = Now.liveEntry()) && !delayFree(This, *Old))
      forget(*Old);
  }
  return false;
}

bool leaveAlloc(const Hook &This) {
  if (finishAllocation(This))
    return true;
  if (This.pending().Closing) [[unlikely]]
    moveChildren(This);
  return false;
}

bool enterSizeOf(const Hook &This) {
  PoolCall &Call = This.Call;
  Pending &Now = This.pending();
  if (Now.IsInner || !Call.Ptr || !This.has(CanSetResult))
    return true;
  PoolLocked Hold(This.Thread);
  Block Served;
  Pool *Owner = nullptr;
  if (findServed(This.Of, Call.Ptr, Served, Owner)) {
    Call.Result = Served.Size;
    return false;
  }
  Entry *Found = findEntryAt(This.Of, Call.Ptr);
  if (!Found || Found->State != Life::Live)
    return true;
  if (Found->Tail) {
    Call.Result = Found->Size;
    return false;
  }
  Now.name(*Found);
  Call.Ptr = Found->extentBegin();
  return true;
}

/// With no pad to hide, the program may use all that it is told of.
void leaveSizeOf(const Hook &This) {
  PoolLocked Hold(This.Thread);
  Entry *Asked = This.pending().liveEntry();
  if (!Asked)
    return;
  This.Call.Result -= Asked->front();
  if (This.Call.Result > Asked->Size)
    Asked->flag(Stretched);
}

} // namespace deadbyte::pool
