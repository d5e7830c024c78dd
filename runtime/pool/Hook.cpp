#include "runtime/pool/Hook.h"
#include "runtime/pool/Surroundings.h"

namespace deadbyte::pool {

#ifdef __linux__
static void addWrappers(Heap &Of, Text Names) {
  FixedOutput<KiB> Item;
  Item << ',' << Names << ',';
  if (Names.empty() ||
      Text(Of.Wrappers.begin(), Of.Wrappers.size()).contains(Item.text()))
    return;
  for (char Each : Item.text())
    Of.Wrappers.push(Each);
}
#endif

static DEADBYTE_COLD Heap &startRule(PoolRule &Rule, PoolThread &Thread,
                                     const Caller &From) {
  const PoolRuleFacts &Facts = Rule.Facts;
  PoolRole Role = Facts.Role;
  Heap *Of = nullptr;
  {
    PoolLocked Hold(Thread);
    startSurroundings();
    Of = &heapOf(Rule);
    bool Allocates = Role == PoolRole::Alloc || Role == PoolRole::Realloc;
    Of->IsPrebuilt |= Allocates && (Facts.Flags & IsPrebuilt);
    Of->HasRules = true;
    Of->HasAlloc |= Role == PoolRole::Alloc;
    Of->MakesPoolsUnseen |=
        (Facts.Flags & IsPrebuilt) && Facts.Traits.HasCreate &&
        Facts.Traits.Mode == HeapMode::Replace && !Facts.Traits.BlocksArePools;
    Of->HasTree |= Role == PoolRole::Create && (Facts.Flags & HasOther);
#ifdef __linux__
    addWrappers(*Of, Rule.Function);
    addWrappers(*Of, Rule.Wrappers);
#endif
    nameServedAt(From, *Of, endingOf(Role));
  }
  startLibrary(*Of);
  storeRelease(Rule.State, Of);
  return *Of;
}

static DEADBYTE_INLINE bool enterRole(const Hook &This) {
  switch (This.Rule.Facts.Role) {
  case PoolRole::Alloc:
    return enterAlloc(This);
  case PoolRole::Free:
    return enterFree(This);
  case PoolRole::Realloc:
    return enterRealloc(This);
  case PoolRole::SizeOf:
    return enterSizeOf(This);
  case PoolRole::Reset:
  case PoolRole::Destroy:
    enterClose(This);
    break;
  case PoolRole::Move:
    enterMove(This);
    break;
  case PoolRole::Walker:
    enterWalker(This);
    break;
  case PoolRole::Create:
    This.site();
    break;
  }
  return true;
}

bool enterCall(PoolRule &Rule, PoolCall &Call, const Caller &From) {
  ThreadState &State = thisThread();
  PoolThread &Thread = poolThreadOf(State);
  auto &Now = *reinterpret_cast<Pending *>(Call.Scratch);
  Now = {};
  // A signal handler has interrupted a hook.
  if (loadRelaxed(Thread.HoldsLock)) [[unlikely]]
    return true;
  auto *Of = static_cast<Heap *>(loadAcquire(Rule.State));
  if (!Of) [[unlikely]]
    Of = &startRule(Rule, Thread, From);
  Hook This{Rule, Call, *Of, State, Thread, From};
  Now.Key = This.has(HasPool) && !This.has(PoolComesLater) ? Call.Pool : NoKey;
  if (!Thread.Calls.empty()) [[unlikely]] {
    dropFinishedCalls(Thread, From.FramePointer, Rule);
    Now.IsInner = enclosingCall(Thread, *Of, Now.Key, From.FramePointer);
  }
  Now.Depth = Thread.Calls.size();
  Now.Role = Rule.Facts.Role;
  if (!enterRole(This))
    return false;
  Now.IsActive = true;
  This.beginCall(Now.Role, Now.Key, This.has(HasPtr) ? Call.Ptr : 0);
  return true;
}

bool leaveCall(PoolRule &Rule, PoolCall &Call, const Caller &From) {
  if (!reinterpret_cast<const Pending *>(Call.Scratch)->IsActive) [[unlikely]]
    return false;
  ThreadState &State = thisThread();
  Hook This{
      Rule, Call, *static_cast<Heap *>(Rule.State), State, poolThreadOf(State),
      From};
  switch (This.pending().Next) {
  case Plan::Untracked:
  case Plan::Allocate:
  case Plan::Resize:
  case Plan::Relocate:
    if (leaveAlloc(This))
      return true;
    break;
  case Plan::Free:
    leaveFree(This);
    break;
  case Plan::Close:
    leaveClose(This);
    break;
  case Plan::Nothing:
    if (Rule.Facts.Role == PoolRole::Create)
      leaveCreate(This);
    else if (Rule.Facts.Role == PoolRole::Move)
      leaveMove(This);
    else if (Rule.Facts.Role == PoolRole::SizeOf)
      leaveSizeOf(This);
    break;
  }
  This.endCall();
  return false;
}

} // namespace deadbyte::pool
