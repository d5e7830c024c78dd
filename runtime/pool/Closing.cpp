// The hooks that concern a pool as a whole: create, move, reset, destroy, and
// the functions that walk its slots.
#include "runtime/pool/Blocks.h"
#include "runtime/pool/Families.h"
#include "runtime/pool/Hook.h"
#include "runtime/pool/Surroundings.h"
#include "runtime/pool/Tree.h"

namespace deadbyte::pool {

/// The pool that a call names after Last, or the first if that is null. A rule
/// that names none means all of the heap's.
static Pool *nextNamedPool(const Hook &This, const Pool *Last) {
  if (This.Key != NoKey)
    return Last ? nullptr : findPoolOfCall(This);
  Pool *Each = Last ? Last->NextOfAll : This.Of->AllPools;
  while (Each && !Each->IsKnown)
    Each = Each->NextOfAll;
  return Each;
}

static DEADBYTE_ALWAYS_INLINE void forEachNamedPool(const Hook &This,
                                                    auto Visit) {
  for (Pool *Each = nullptr; (Each = nextNamedPool(This, Each));)
    Visit(*Each);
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

DEADBYTE_INLINE_IF_BARE void beginClosing(Hook &This, Pool &Root) {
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

namespace {
/// Ends the blocks of some pools. Served ones are freed at its own end, when
/// the lock must be gone, because the main heap tells us of the pools inside
/// them.
class Retirement {
public:
  Retirement(Hook &This, Ending How) : This(This), How(How) {}
  Retirement(const Retirement &) = delete;
  Retirement &operator=(const Retirement &) = delete;
#ifdef __linux__
  ~Retirement() {
    for (ServedBlock Each : Served)
      freeServed(Each, This.site(), This.From);
    Served.release();
  }
#endif

  /// A pool outlives a reset, unless Ends says otherwise.
  void add(Pool &Closed, bool Ends = false) {
    retain(Closed);
    retireBlocksOf(Closed, This.site(), How);
#ifdef __linux__
    takeServed(Closed, Served);
#endif
    if (Ends || How != Ending::Reset || !Closed.IsKnown)
      endPool(Closed);
    release(Closed);
  }

private:
  Hook &This;
  Ending How;
#ifdef __linux__
  Vector<ServedBlock> Served;
#endif
};
} // namespace

void finishClosing(Hook &This, Ending How) {
  Pool *Root = This.Closing;
  This.Closing = nullptr;
  if (!This.isAccepted()) {
    abandon(This, *Root);
    return;
  }
  Retirement Retired(This, How);
  PoolLocked Hold(*This.Thread, Root);
  if (How != Ending::Reset || !isSelfContained(*Root))
    widen(*This.Thread);
  forEachInTree(*Root, [&Retired, Root](Pool &Each) {
    // A reset may destroy the children, which prebuilt code does unseen.
    const Heap &Of = *Root->Of;
    Retired.add(Each,
                &Each != Root && (Of.IsPrebuilt || Of.Traits.BlocksArePools));
  });
  release(*Root);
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
  Retirement Retired(This, How);
  PoolLocked Hold(*This.Thread);
  forEachNamedPool(This, [&](Pool &Each) { Retired.add(Each); });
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
  Retirement Retired(This, Ending::Destroy);
  PoolLocked Hold(*This.Thread);
  if (Pool *Old = findPool(*This.Of, Call.Pool))
    Retired.add(*Old);
  Pool &Made = poolOf(*This.Of, Call.Pool, /*WasCreated=*/true);
  if (This.has(HasOther)) {
    This.Of->HasTree = true;
    if (Call.Other)
      if (Pool &Parent = poolOf(*This.Of, Call.Other); !Parent.IsIgnored)
        setParent(Made, &Parent);
  }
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
  if (This.Of->Families)
    This.Of->Families->NoteMoved(Ptr, To);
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
