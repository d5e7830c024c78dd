// The hooks of realloc and size_of.
#include "runtime/pool/Blocks.h"
#include "runtime/pool/Families.h"
#include "runtime/pool/Fill.h"
#include "runtime/pool/Hook.h"
#include "runtime/pool/Surroundings.h"

namespace deadbyte::pool {

static void holdChildren(Hook &This) {
  if (This.Of->Families)
    This.Of->Families->BeginRealloc(This);
}

static void moveChildren(Hook &This) {
  if (This.Closing)
    This.Of->Families->EndRealloc(This);
}

static void reallocateServed(Hook &This, Pool *Owner) {
  if (!This.Size) {
    This.Call.Result = This.Of->IsArena ? 0 : This.Ptr;
    return;
  }
  serve(This);
  if (!This.Call.Result)
    return;
  copyBytes(pointerTo(This.Call.Result), pointerTo(This.Ptr),
            min(This.OldSize, This.Size));
  holdChildren(This);
  moveChildren(This);
  if (Owner) {
    PoolLocked Hold(*This.Thread, Owner);
    unlistServed(*Owner, This.Ptr);
  }
  freeServed({This.Ptr, This.OldSerial}, This.site(), This.From);
}

/// Moving a block each time shows stale pointers. Only a function that is its
/// heap's sole way to allocate and free can be trusted to do both on request.
static bool canRelocate(const Hook &This, const Entry &Old) {
  constexpr size_t LargestMoved = 4 * KiB;
  return This.Of->hasOnlyRealloc() && !This.has(KeepsAtZero) &&
         Old.Size <= LargestMoved && canDelay(This, Old);
}

static void beginResize(Hook &This, const Entry &Old) {
  This.Next = Plan::Resize;
  This.FrontLog = Old.FrontLog;
  This.Tail = 0;
  askForPads(This, *Old.Owner);
  restoreOperands(This, Old);
}

static void beginRealloc(Hook &This, const Entry &Old) {
  PoolCall &Call = This.Call;
  verifyAtFree(Old, This.From);
  if (This.Size - 1 >= LargestBlock || This.IsInner) {
    restoreOperands(This, Old);
    This.FrontLog = This.Size ? Old.FrontLog : 0;
    Call.Size += This.front();
  } else if (canRelocate(This, Old)) {
    This.Next = Plan::Relocate;
    askForPads(This, *Old.Owner);
    Call.Ptr = Call.OldSize = 0;
  } else {
    beginResize(This, Old);
  }
}

bool enterRealloc(Hook &This) {
  PoolCall &Call = This.Call;
  if (!Call.Ptr)
    return enterAlloc(This);
  if (!Call.Size && !This.has(KeepsAtZero))
    return enterFree(This);
  This.Size = Call.Size;
  This.Next = Plan::Untracked;
  const Named Is = identify(This);
  Pool *Owner = This.Owner;
  if (Owner && !Owner->HasEnded)
    This.Key = Owner->Key;
  if (Is == Named::Recorded)
    beginRealloc(This, *This.Old);
  unlockPools(*This.Thread);
  if (IsHosted && Is == Named::Served) {
    reallocateServed(This, Owner);
    return false;
  }
  if (Is == Named::Reported)
    return !This.has(CanSetResult);
  if (Is == Named::Recorded)
    This.site();
  if (This.Next != Plan::Untracked && !drawSerial(This))
    return false;
  holdChildren(This);
  return true;
}

/// A pool with no room for both blocks may yet resize the old one.
static DEADBYTE_COLD bool resizeInstead(Hook &This) {
  PoolLocked Hold(*This.Thread);
  const Entry *Old = This.liveEntry();
  if (!Old || This.Next != Plan::Relocate || This.IsPadded)
    return false;
  This.Call.OldSize = This.OldSize;
  beginResize(This, *Old);
  return true;
}

static void finishRealloc(Hook &This) {
  PoolLocked Hold(*This.Thread, likelyPool(This));
  if (This.Next != Plan::Relocate)
    if (Entry *Old = holdOld(This))
      finishFree(This, *Old);
  if (This.Next == Plan::Untracked) {
    noteUntracked(This);
    return;
  }
  size_t Kept = min<size_t>(This.OldEntrySize, This.Size);
  recordResult(This, poolOfCall(This), Kept);
  if (This.Next != Plan::Relocate)
    return;
  copyBytes(pointerTo(This.Call.Result), pointerTo(This.Ptr), Kept);
  if (Entry *Old = holdOld(This); !Old || delayFree(This, *Old))
    return;
  widen(*This.Thread);
  if (Entry *Old = This.liveEntry())
    forget(*Old);
}

bool leaveRealloc(Hook &This) {
  if (This.Next == Plan::Nothing || This.Next == Plan::Free)
    return leaveFree(This);
  if (!hasFailed(This))
    finishRealloc(This);
  else if (resizeInstead(This) || recover(This))
    return true;
  moveChildren(This);
  return false;
}

bool enterSizeOf(Hook &This) {
  PoolCall &Call = This.Call;
  if (This.IsInner || !Call.Ptr || !This.has(CanSetResult))
    return true;
  PoolLocked Hold(*This.Thread);
  Block Served;
  Pool *Owner = nullptr;
  if (findServed(*This.Of, Call.Ptr, Served, Owner)) {
    Call.Result = Served.Size;
    return false;
  }
  Entry *Found = findLiveAt(*This.Of, Call.Ptr);
  if (!Found)
    return true;
  if (Found->Tail) {
    Call.Result = Found->Size;
    return false;
  }
  This.name(*Found);
  Call.Ptr = Found->extentBegin();
  return true;
}

/// With no pad to hide, the program may use all that it is told of.
bool leaveSizeOf(Hook &This) {
  PoolLocked Hold(*This.Thread, nullptr);
  if (Entry *Asked = holdOld(This)) {
    This.Call.Result -= Asked->front();
    if (This.Call.Result > Asked->Size)
      Asked->flag(Stretched);
  }
  return false;
}

} // namespace deadbyte::pool
