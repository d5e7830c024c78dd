// The hooks that concern a pool as a whole: create, move, reset, destroy, and
// the functions that walk its slots.
#include "runtime/pool/Blocks.h"
#include "runtime/pool/Hook.h"
#include "runtime/pool/Surroundings.h"

namespace deadbyte::pool {

/// A rule that names no pool means all of the heap's.
static void forEachNamedPool(const Hook &This,
                             FunctionRef<void(Pool &)> Visit) {
  if (This.pending().Key != NoKey) {
    if (Pool *Found = findPool(This.Of, This.pending().Key))
      Visit(*Found);
    return;
  }
  Vector<Pool *> All;
  This.Of.Pools.forEach(
      [&](uintptr_t /*Key*/, Pool *Each) { retain(*All.push(Each)); });
  for (Pool *Each : All) {
    Visit(*Each);
    release(*Each);
  }
  All.release();
}

static void prepare(const Hook &This, Pool &Closing) {
  drain(This, Closing, 0);
  prepareToRetire(Closing, This.site(), endingOf(This.Rule.Facts.Role),
                  This.From);
}

void beginClosing(const Hook &This, Pool &Root) {
  retain(Root);
  This.pending().Closing = &Root;
  forEachInTree(Root, [&](Pool &Each) { prepare(This, Each); });
}

void abandonClosing(const Hook &This) {
  Pool *&Root = This.pending().Closing;
  if (!Root)
    return;
  PoolLocked Hold(This.Thread);
  if (!Root->IsKnown)
    endPool(*Root);
  release(*Root);
  Root = nullptr;
}

/// Served blocks are freed once the lock is gone, because the main heap tells
/// us of the pools inside them.
static void retire(const Hook &This, Pool &Closed, Ending How, bool Ends,
                   Vector<ServedBlock> &Served) {
  retain(Closed);
  retireBlocksOf(Closed, This.site(), How);
  takeServed(Closed, Served);
  if (Ends || !Closed.IsKnown)
    endPool(Closed);
  release(Closed);
}

static void freeAll(const Hook &This, Vector<ServedBlock> &Served) {
  for (ServedBlock Each : Served)
    freeServed(Each, This.site(), This.From);
  Served.release();
}

void finishClosing(const Hook &This, Ending How) {
  Pool *&Root = This.pending().Closing;
  if (!Root)
    return;
  Vector<ServedBlock> Served;
  {
    PoolLocked Hold(This.Thread);
    // A reset may destroy the children, which prebuilt code does unseen.
    bool EndsChildren = This.Of.IsPrebuilt || This.Of.Traits.BlocksArePools;
    forEachInTree(*Root, [&](Pool &Each) {
      retire(This, Each, How,
             How != Ending::Reset || (EndsChildren && &Each != Root), Served);
    });
    release(*Root);
    Root = nullptr;
  }
  freeAll(This, Served);
}

void enterClose(const Hook &This) {
  Pending &Now = This.pending();
  const ActiveCall *Outer =
      enclosingCall(This.Thread, This.Of, Now.Key, This.From.FramePointer);
  if (Outer && endingOf(Outer->Role) != Ending::Free && Outer->Key == Now.Key &&
      (Outer->Role == PoolRole::Destroy ||
       This.Rule.Facts.Role == PoolRole::Reset)) {
    Now.Where = Outer->Where;
    Now.Role = Outer->Role;
    return;
  }
  This.site();
  Now.Next = Plan::Close;
  PoolLocked Hold(This.Thread);
  if (Now.Key == NoKey)
    forEachNamedPool(This, [&](Pool &Each) { prepare(This, Each); });
  else if (Pool *Root = findPool(This.Of, Now.Key))
    beginClosing(This, *Root);
}

void leaveClose(const Hook &This) {
  Ending How = endingOf(This.Rule.Facts.Role);
  if (!This.isAccepted()) {
    abandonClosing(This);
    return;
  }
  if (This.pending().Closing) {
    finishClosing(This, How);
    return;
  }
  // Cleanups may have made the pool's first blocks.
  Vector<ServedBlock> Served;
  {
    PoolLocked Hold(This.Thread);
    forEachNamedPool(This, [&](Pool &Each) {
      retire(This, Each, How, How == Ending::Destroy, Served);
    });
  }
  freeAll(This, Served);
}

/// A pool that is made again has lost the blocks that it had.
void leaveCreate(const Hook &This) {
  const PoolCall &Call = This.Call;
  if (!This.isAccepted() || (This.has(PoolComesLater) && !Call.Pool))
    return;
  Vector<ServedBlock> Served;
  {
    PoolLocked Hold(This.Thread);
    if (Pool *Old = findPool(This.Of, Call.Pool))
      retire(This, *Old, Ending::Destroy, true, Served);
    Pool &Made = poolOf(This.Of, Call.Pool, /*WasCreated=*/true);
    if (This.has(HasOther) && Call.Other)
      if (Pool &Parent = poolOf(This.Of, Call.Other); !Parent.IsIgnored)
        setParent(Made, &Parent);
  }
  freeAll(This, Served);
}

void enterMove(const Hook &This) {
  // The delayed frees name the pool as it is now.
  if (This.has(HasPool) && !This.has(HasPtr))
    enterWalker(This);
}

static void moveBlock(const Hook &This) {
  uintptr_t Ptr = This.Call.Ptr;
  Pool &To = poolOf(This.Of, This.Call.Other);
  Entry *Moved = findEntryAt(This.Of, Ptr);
  Block Served;
  Pool *Owner = nullptr;
  if (Moved && Moved->State == Life::Live) {
    Pool &Old = *Moved->Owner;
    retain(To);
    moveEntry(*Moved, To);
    release(Old);
  } else if (findServed(This.Of, Ptr, Served, Owner) && Served.Live) {
    moveServed(Ptr, To);
  }
  if (This.Of.Traits.BlocksArePools)
    if (Pool *Children = findPool(This.Of, Ptr))
      setParent(*Children, &To);
}

/// In a heap whose pools have parents, a pool moves to a new parent. In any
/// other, its object moves to a new address.
void leaveMove(const Hook &This) {
  const PoolCall &Call = This.Call;
  if (!This.isAccepted())
    return;
  PoolLocked Hold(This.Thread);
  if (This.has(HasPtr)) {
    if (Call.Ptr)
      moveBlock(This);
  } else if (Pool *Moved = findPool(This.Of, Call.Pool)) {
    if (This.Of.HasTree || This.Of.Traits.BlocksArePools)
      setParent(*Moved, Call.Other ? &poolOf(This.Of, Call.Other) : nullptr);
    else
      setKey(*Moved, Call.Other);
  }
}

void enterWalker(const Hook &This) {
  PoolLocked Hold(This.Thread);
  forEachNamedPool(This, [&](Pool &Each) { drain(This, Each, 0); });
}

} // namespace deadbyte::pool
