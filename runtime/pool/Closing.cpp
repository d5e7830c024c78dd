// The hooks that concern a pool as a whole: create, move, reset, destroy, and
// the functions that walk its slots.
#include "runtime/pool/Blocks.h"
#include "runtime/pool/Hook.h"
#include "runtime/pool/Surroundings.h"
#include "runtime/pool/Tree.h"

namespace deadbyte::pool {

/// A rule that names no pool means all of the heap's.
static void forEachNamedPool(const Hook &This,
                             FunctionRef<void(Pool &)> Visit) {
  if (This.Key == NoKey) {
    for (Pool *Each = This.Of->AllPools; Each; Each = Each->NextOfAll)
      if (Each->IsKnown)
        Visit(*Each);
  } else if (Pool *Found = findPoolOfCall(This)) {
    Visit(*Found);
  }
}

/// Whether a pool's own zone is enough to free all of its blocks.
static bool isSelfContained([[maybe_unused]] const Pool &Asked) {
#ifdef __linux__
  return Asked.IsKnown && !Asked.FirstChild && !Asked.IsHost;
#else
  return false;
#endif
}

static void prepare(Hook &This, Pool &Closing) {
  retain(Closing);
  drain(This, Closing, 0);
  if (!isSelfContained(Closing))
    widen(*This.Thread);
  prepareToRetire(Closing, This.site(), endingOf(This.Role), This.From);
  release(Closing);
}

void beginClosing(Hook &This, Pool &Root) {
  retain(Root);
  if (!IsHosted)
    EntryObservers.IsBeingClosed = isBeingClosed;
  This.Closing = &Root;
  forEachInTree(Root, [&](Pool &Each) { prepare(This, Each); });
}

static void abandon(Hook &This, Pool &Root) {
  PoolLocked Hold(*This.Thread);
  if (!Root.IsKnown)
    endPool(Root);
  release(Root);
}

/// Served blocks are freed once the lock is gone, because the main heap tells
/// us of the pools inside them.
static void retire(Hook &This, Pool &Closed, Ending How, bool Ends,
                   Vector<ServedBlock> &Served) {
  retain(Closed);
  retireBlocksOf(Closed, This.site(), How);
  takeServed(Closed, Served);
  if (Ends || !Closed.IsKnown)
    endPool(Closed);
  release(Closed);
}

static void freeAll(Hook &This, Vector<ServedBlock> &Served) {
  if (!IsHosted)
    return;
  for (ServedBlock Each : Served)
    freeServed(Each, This.site(), This.From);
  Served.release();
}

void finishClosing(Hook &This, Ending How) {
  Pool *Root = This.Closing;
  This.Closing = nullptr;
  if (!This.isAccepted()) {
    abandon(This, *Root);
    return;
  }
  Vector<ServedBlock> Served;
  {
    PoolLocked Hold(*This.Thread, Root);
    if (How != Ending::Reset || !isSelfContained(*Root))
      widen(*This.Thread);
    forEachInTree(*Root, [&This, &Served, Root, How](Pool &Each) {
      // A reset may destroy the children, which prebuilt code does unseen.
      const Heap &Of = *This.Of;
      const bool Ends =
          How != Ending::Reset ||
          (&Each != Root && (Of.IsPrebuilt || Of.Traits.BlocksArePools));
      retire(This, Each, How, Ends, Served);
    });
    release(*Root);
  }
  freeAll(This, Served);
}

bool enterClose(Hook &This) {
  const ActiveCall *Outer =
      enclosingCall(*This.Thread, *This.Of, This.Key, This.From.FramePointer);
  if (Outer && endingOf(Outer->Role) != Ending::Free &&
      Outer->Key == This.Key &&
      (Outer->Role == PoolRole::Destroy || This.Role == PoolRole::Reset)) {
    This.Where = Outer->Where;
    This.Role = Outer->Role;
    return true;
  }
  This.site();
  This.Next = Plan::Close;
  PoolLocked Hold(*This.Thread, likelyPool(This));
  if (This.Key == NoKey) {
    widen(*This.Thread);
    forEachNamedPool(This, [&](Pool &Each) { prepare(This, Each); });
    return true;
  }
  if (const Pool *Root = IsHosted ? findPoolOfCall(This) : nullptr;
      Root && !isSelfContained(*Root))
    widen(*This.Thread);
  if (Pool *Root = findPoolOfCall(This))
    beginClosing(This, *Root);
  return true;
}

bool leaveClose(Hook &This) {
  Ending How = endingOf(This.Role);
  if (This.Closing) {
    finishClosing(This, How);
    return false;
  }
  if (This.Next != Plan::Close || !This.isAccepted())
    return false;
  // Cleanups may have made the pool's first blocks.
  Vector<ServedBlock> Served;
  {
    PoolLocked Hold(*This.Thread);
    forEachNamedPool(This, [&](Pool &Each) {
      retire(This, Each, How, How == Ending::Destroy, Served);
    });
  }
  freeAll(This, Served);
  return false;
}

bool enterCreate(Hook &This) {
  This.site();
  return true;
}

/// A pool that is made again has lost the blocks that it had.
bool leaveCreate(Hook &This) {
  const PoolCall &Call = This.Call;
  if (!This.isAccepted() || (This.has(PoolComesLater) && !Call.Pool))
    return false;
  Vector<ServedBlock> Served;
  {
    PoolLocked Hold(*This.Thread);
    if (Pool *Old = findPool(*This.Of, Call.Pool))
      retire(This, *Old, Ending::Destroy, true, Served);
    Pool &Made = poolOf(*This.Of, Call.Pool, /*WasCreated=*/true);
    This.Of->HasTree |= This.has(HasOther);
    if (This.has(HasOther) && Call.Other)
      if (Pool &Parent = poolOf(*This.Of, Call.Other); !Parent.IsIgnored)
        setParent(Made, &Parent);
  }
  freeAll(This, Served);
  return false;
}

bool enterMove(Hook &This) {
  // The delayed frees name the pool as it is now.
  return !This.has(HasPool) || This.has(HasPtr) || enterWalker(This);
}

static void moveBlock(Hook &This) {
  uintptr_t Ptr = This.Call.Ptr;
  Pool &To = poolOf(*This.Of, This.Call.Other);
  Entry *Moved = findLiveAt(*This.Of, Ptr);
  Block Served;
  Pool *Owner = nullptr;
  if (Moved) {
    Pool &Old = *Moved->Owner;
    retain(To);
    moveEntry(*Moved, To);
    release(Old);
  } else if (findServed(*This.Of, Ptr, Served, Owner) && Served.Live) {
    moveServed(Ptr, Owner, To);
  }
  if (This.Of->Traits.BlocksArePools)
    if (Pool *Children = findPool(*This.Of, Ptr))
      setParent(*Children, &To);
}

/// In a heap whose pools have parents, a pool moves to a new parent. In any
/// other, its object moves to a new address.
bool leaveMove(Hook &This) {
  const PoolCall &Call = This.Call;
  if (!This.isAccepted())
    return false;
  PoolLocked Hold(*This.Thread);
  if (This.has(HasPtr)) {
    if (Call.Ptr)
      moveBlock(This);
  } else if (Pool *Moved = findPool(*This.Of, Call.Pool)) {
    if (This.Of->HasTree || This.Of->Traits.BlocksArePools)
      setParent(*Moved, Call.Other ? &poolOf(*This.Of, Call.Other) : nullptr);
    else
      setKey(*Moved, Call.Other);
  }
  return false;
}

bool enterWalker(Hook &This) {
  PoolLocked Hold(*This.Thread, likelyPool(This));
  if (This.Key == NoKey)
    widen(*This.Thread);
  forEachNamedPool(This, [&](Pool &Each) { drain(This, Each, 0); });
  return true;
}

bool leaveWalker(Hook & /*This*/) { return false; }

} // namespace deadbyte::pool
