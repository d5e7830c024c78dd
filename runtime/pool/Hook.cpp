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

static DEADBYTE_COLD Heap &startRule(const PoolRule &Rule, PoolThread &Thread,
                                     const Caller &From) {
  const PoolRuleFacts &Facts = Rule.Facts;
  PoolRole Role = Facts.Role;
  Heap *Of = nullptr;
  {
    PoolLocked Hold(Thread);
    startSurroundings();
    Of = &heapOf(Rule);
    Of->HasRules = true;
    if (Role == PoolRole::Alloc)
      Of->HasAlloc = true;
    if (Facts.Flags & IsPrebuilt) {
      if (Role == PoolRole::Alloc || Role == PoolRole::Realloc)
        Of->IsPrebuilt = true;
      if (IsHosted && Rule.traits().HasCreate &&
          Rule.traits().Mode == HeapMode::Replace &&
          !Rule.traits().BlocksArePools)
        Of->MakesPoolsUnseen = true;
    }
#ifdef __linux__
    addWrappers(*Of, Rule.Function);
    addWrappers(*Of, Rule.Wrappers);
    if (!Of->IsArena || Of->Traits.BlocksArePools || Role == PoolRole::Move)
      trackOwners(*Of);
#endif
    nameServedAt(From, *Of, endingOf(Role));
  }
  startLibrary(*Of);
  return *Of;
}

/// Firmware's rules are constant, so each call starts its rule again.
static DEADBYTE_INLINE Heap &heapOfCall(PoolRule &Rule, const Hook &This) {
#ifdef __linux__
  auto *Of = static_cast<Heap *>(loadAcquire(Rule.State));
  if (!Of) [[unlikely]]
    storeRelease(Rule.State, Of = &startRule(Rule, *This.Thread, This.From));
  return *Of;
#else
  return startRule(Rule, *This.Thread, This.From);
#endif
}

DEADBYTE_HOT void beginCall(const Hook &This, PoolRole Role, uintptr_t Key,
                            uintptr_t Ptr) {
  CallStack &Calls = This.Thread->Calls;
  ActiveCall &Made = Calls.next();
  Made.Role = Role;
  Made.Key = Key;
  Made.Ptr = Ptr;
  Made.Where = This.Where;
  Made.Rule = This.Rule;
  Made.Of = This.Of;
  Made.Closing = This.Closing;
  Made.Frame = This.From.FramePointer;
  Made.ReturnAddress = pointerTo<const uintptr_t>(Made.Frame)[1];
  Made.HidesAccesses = true;
  Made.HidesCalls = Role != PoolRole::Walker;
  // What prebuilt code calls back is the program's.
  if (This.has(IsPrebuilt)) {
    Made.HidesCalls = false;
    Made.HidesAccesses = endingOf(Role) == Ending::Free;
  }
  // A signal handler's access check must not find it half made.
  if (IsHosted)
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
  Calls.commit();
}

DEADBYTE_OUTLINE_IF_BARE DEADBYTE_HOT bool startHook(PoolRule &Rule, Hook &This,
                                                     const Caller &From) {
  PoolThread &Thread = poolThreadOf(thisThread());
  static_cast<Pending &>(This) = {};
  // A signal handler has interrupted a hook.
  if (holdsAny(Thread)) [[unlikely]]
    return false;
  This.Call.Accepted = true;
  This.From = From;
  This.Rule = &Rule;
  This.RuleFlags = Rule.Facts.Flags;
  This.Role = Rule.Facts.Role;
  This.Thread = &Thread;
  This.Of = &heapOfCall(Rule, This);
  This.Key = (This.RuleFlags & (HasPool | PoolComesLater)) == HasPool
                 ? This.Call.Pool
                 : NoKey;
  if (!IsHosted || !Thread.Calls.empty()) [[unlikely]] {
    dropFinishedCalls(Thread, This.From.FramePointer, Rule);
    This.IsInner =
        enclosingCall(Thread, *This.Of, This.Key, This.From.FramePointer);
    This.Depth = Thread.Calls.size();
  }
  return true;
}

DEADBYTE_HOT void startBody(Hook &This) {
  This.IsActive = true;
  setBusy(*This.Thread, true);
  beginCall(This, This.Role, This.Key, This.Call.Ptr);
  setBusy(*This.Thread, false);
}

bool enterCall(PoolRule &Rule, Hook &This, const Caller &From, RoleHook Enter) {
  if (!startHook(Rule, This, From))
    return true;
  if (!Enter(This))
    return false;
  startBody(This);
  return true;
}

bool leaveCall(Hook &This, RoleHook Leave) {
  if (!This.IsActive) [[unlikely]]
    return false;
  if (Leave(This)) [[unlikely]]
    return true;
  This.Thread->Calls.shortenTo(This.Depth);
  return false;
}

#ifdef __linux__
DEADBYTE_HOT Pool *likelyPool(const Hook &This) {
  return recentPlace(*This.Thread, This.Of, This.Key);
}

DEADBYTE_HOT bool isPoolOf(const Pool &Guess, const Hook &This) {
  // Another thread may be reusing it for a new pool, which it makes known last.
  return loadAcquire(Guess.IsKnown) && Guess.Key == This.Key &&
         Guess.Of == This.Of && isSamePool(Guess);
}

Pool *findPoolOfCall(const Hook &This) {
  PoolThread &Thread = *This.Thread;
  Pool *Found = findPool(*This.Of, This.Key);
  while (Found && !holds(Thread, *Found)) {
    unlockPools(Thread);
    lockPool(Thread, Found);
    Found = findPool(*This.Of, This.Key);
  }
  return Found;
}

static DEADBYTE_APART Pool &switchPool(const Hook &This) {
  PoolThread &Thread = *This.Thread;
  Pool *Found = findPoolOfCall(This);
  bool Moves = Found && !isSingleThreaded() && isCrowded(Thread, *Found);
  if (!Found || Moves || !isSamePool(*Found)) {
    widen(Thread);
    Found = &poolOf(*This.Of, This.Key);
  }
  if (Moves)
    moveHome(Thread, *Found);
  return *(recentPlace(Thread, This.Of, This.Key) = Found);
}

DEADBYTE_HOT Pool &poolOfCall(const Hook &This) {
  Pool *Guess = likelyPool(This);
  if (Guess && isPoolOf(*Guess, This) && holds(*This.Thread, *Guess) &&
      hasZoneToItself(*This.Thread, *Guess)) [[likely]]
    return *Guess;
  return switchPool(This);
}
#else
Pool *likelyPool(const Hook & /*This*/) { return nullptr; }
bool isPoolOf(const Pool & /*Guess*/, const Hook & /*This*/) { return false; }
Pool *findPoolOfCall(const Hook &This) { return findPool(*This.Of, This.Key); }
Pool &poolOfCall(const Hook &This) { return poolOf(*This.Of, This.Key); }
#endif

} // namespace deadbyte::pool
