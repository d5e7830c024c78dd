#include "runtime/pool/linux/ShortPath.h"
#include "abi/Abi.h"
#include "runtime/block/RefObservers.h"
#include "runtime/heap/Heap.h"
#include "runtime/pool/Blocks.h"
#include "runtime/pool/Fill.h"
#include "runtime/pool/Lanes.h"
#include "runtime/pool/Surroundings.h"
#include "runtime/pool/linux/Served.h"
#include "runtime/pool/linux/SideMap.h"

namespace deadbyte::pool {

/// Whether an entry can make way for a new one.
static DEADBYTE_INLINE bool isSpent(const Entry &Old, const Entry &Wanted) {
  return Old.Owner == Wanted.Owner && Old.State >= Life::Poisoned &&
         !(Old.Flags & PoolMemory) && Old.Tail == Wanted.Tail;
}

static DEADBYTE_INLINE void unmarkPlain(const Entry &Old) {
  if (Old.State == Life::Released)
    unmarkByAddress(Old.Address, Old.end());
}

static DEADBYTE_INLINE bool areOnOneTile(uintptr_t One, uintptr_t Other) {
  return (One ^ Other) < TileBytes;
}

static DEADBYTE_INLINE void renew(Node &Old, Entry Wanted) {
  unmarkPlain(Old);
  Wanted.Flags = Old.Flags & OnStack;
  static_cast<Entry &>(Old) = Wanted;
  Old.Print = 0;
  if (Old.Position == Unlisted)
    list(Old);
}

/// Adds an entry that lies on one tile of the first layer. If it replaces or
/// follows another of its pool, its memory is being watched already.
static DEADBYTE_INLINE Node *tryToAdd(Tile &On, Entry Wanted) {
  const uintptr_t Begin = Wanted.Address;
  const uintptr_t Last = Wanted.extentEnd() - 1;
  bool IsWatched = false;
  Node *Near = nullptr;
  while ((Near = lastUpTo(On, Last)) && Near->end() + Near->Tail > Begin) {
    if (!isSpent(*Near, Wanted) || !areOnOneTile(Near->Address, Begin) ||
        !areOnOneTile(Near->extentEnd() - 1, Begin)) [[unlikely]]
      return nullptr;
    if (Near->Address == Begin) {
      renew(*Near, Wanted);
      return Near;
    }
    if (Wanted.Owner->Of->Traits.HasFree)
      return nullptr;
    IsWatched = true;
    Wanted.Flags = Near->Flags & OnStack;
    unmarkPlain(*Near);
    unlink(On, *Near);
    --Wanted.Owner->Users;
  }
  // Two blocks from malloc are further apart.
  if (!IsWatched && Near && Near->Owner == Wanted.Owner &&
      Near->Tail == Wanted.Tail && Begin - Near->extentEnd() < MinPadBytes) {
    IsWatched = true;
    Wanted.Flags = Near->Flags & OnStack;
  }
  Node &Added = link(On, 0, Wanted);
  if (!IsWatched)
    watchMemory(Added);
  retain(*Wanted.Owner);
  return &Added;
}

static DEADBYTE_INLINE Node *tryToAdmit(const Entry &Wanted) {
  const uintptr_t Last = Wanted.extentEnd() - 1;
  if (Node *Old = glanceAt(Wanted.Address);
      Old && isSpent(*Old, Wanted) && Wanted.Size <= Old->Size &&
      areOnOneTile(Last, Old->extentEnd() - 1)) {
    renew(*Old, Wanted);
    return Old;
  }
  Tile *On = Layers[0].find(Wanted.Address);
  const bool Locks = ZonesInUse > 1;
  if (!On || !areOnOneTile(Wanted.Address, Last) ||
      loadRelaxed(Wanted.Owner->Of->Recuts) ||
      Wanted.Size > Wanted.Owner->Of->LargestSeen ||
      (Locks && !On->tryToLock()))
    return nullptr;
  Node *Added = tryToAdd(*On, Wanted);
  if (Locks)
    On->unlock();
  return Added;
}

/// Blocks of one size tend to die in the order of their births, long after
/// their records have left the cache. So each leads to the next.
static DEADBYTE_INLINE void noteSuccessor(Pool &Owner, Node &Added) {
  Entry *&Latest = Owner.LatestOfSize[(Added.Size * GoldenRatio) >> 61];
  auto *Before = static_cast<Node *>(Latest);
  Latest = &Added;
  if (!Before || loadRelaxed(Before->Owner) != &Owner ||
      Before->State != Life::Live)
    return;
  const auto Here = static_cast<intptr_t>(addressOf(Before) / sizeof(void *));
  Before->ToNextNode = (addressOf(&Added) / sizeof(void *)) - Here;
  Before->ToNextLine =
      (addressOf(lineAt(Added.Layer, Added.Address)) / sizeof(void *)) - Here;
}

static DEADBYTE_INLINE void fetchSuccessor(const Node &Dying) {
  const auto *Words = reinterpret_cast<void *const *>(&Dying);
  __builtin_prefetch(Words + Dying.ToNextNode);
  __builtin_prefetch(Words + Dying.ToNextLine);
}

DEADBYTE_HOT bool tryToRecord(Hook &This) {
  if (This.Next != Plan::Allocate || hasFailed(This) ||
      This.Tail != (This.IsPadded ? sizeof(Lane) : 0) || RefObservers.Allocated)
    return false;
  PoolThread &Thread = *This.Thread;
  Pool *In = likelyPool(This);
  if (!In || !In->IsPlain)
    return false;
  Entry Wanted = entryFor(This, *In);
  Wanted.FrontLog = 0;
  {
    PoolLocked Hold(Thread, In);
    Node *Added = isPoolOf(*In, This) && hasZoneToItself(Thread, *In)
                      ? tryToAdmit(Wanted)
                      : nullptr;
    if (!Added)
      return false;
    if (In->needsFrees())
      noteSuccessor(*In, *Added);
    if (In->Mode != HeapMode::Observe)
      fill(Wanted.Address, Wanted.Size, This.has(IsZeroed) ? 0 : FreshByte);
    if (Wanted.Tail)
      storeLane(Wanted.end(), laneOf(PadByte));
  }
  Thread.Calls.shortenTo(This.Depth);
  return true;
}

static DEADBYTE_INLINE bool isRightCall(const PoolRule &Rule,
                                        const PoolCall &Call, const Pool &Owner,
                                        size_t Size) {
  const uint32_t Flags = Rule.Facts.Flags;
  return Owner.Of == Rule.State && Owner.IsPlain && Owner.IsKnown &&
         (!(Flags & HasPool) || Owner.Key == Call.Pool) &&
         (Flags & HasOldSize ? Call.OldSize == Size
                             : !Owner.Of->EmptyBlocks.size());
}

static __attribute__((noinline)) bool tryToFreeServed(PoolThread &Thread,
                                                      const PoolRule &Rule,
                                                      const PoolCall &Call,
                                                      const Caller &From) {
  const uintptr_t Key = Rule.Facts.Flags & HasPool ? Call.Pool : NoKey;
  Pool *Owner = recentPlace(Thread, Rule.State, Key);
  if (!Owner)
    return false;
  {
    PoolLocked Hold(Thread, Owner);
    if (!isServedTo(*Owner, Call.Ptr) ||
        !isRightCall(Rule, Call, *Owner, sizeOfBlock(pointerTo(Call.Ptr))))
      return false;
    unlistServed(*Owner, Call.Ptr);
  }
  release(pointerTo(Call.Ptr), Family::Pool, From);
  return true;
}

DEADBYTE_HOT bool tryToFree(const PoolRule &Rule, const PoolCall &Call,
                            const Caller &From) {
  PoolThread *Thread = thisThread().Pools;
  if (!Thread || holdsAny(*Thread) || !Thread->Calls.empty()) [[unlikely]]
    return false;
  if (Rule.traits().Mode == HeapMode::Replace)
    return tryToFreeServed(*Thread, Rule, Call, From);
  if (!Rule.Replay || Rule.Facts.SavedPointers || RefObservers.Allocated)
    return false;
  const uintptr_t Address = Call.Ptr;
  __builtin_prefetch(pointerTo(Address + Call.OldSize));
  Node *Dying = glanceAt(Address);
  if (!Dying) [[unlikely]]
    return false;
  fetchSuccessor(*Dying);
  const Site Where = captureSite(From);
  Pool &Owner = *loadRelaxed(Dying->Owner);
  PoolLocked Hold(*Thread, &Owner);
  const size_t Size = Dying->Size;
  if (Dying->Owner != &Owner || Dying->Address != Address ||
      Dying->State != Life::Live || (Dying->Flags & ~OnStack & ~CountedBlock) ||
      !isRightCall(Rule, Call, Owner, Size) || Owner.Mode != HeapMode::Wrap ||
      (Call.Align && codeOfAlignment(Call.Align) != Dying->Alignment) ||
      !hasIntactPads(*Dying) || isOverBudget(Owner, 1, Size) ||
      !(Owner.FreesNothing || putOff(Rule, Call, *Dying))) [[unlikely]]
    return false;
  Dying->Freed = Where;
  if (Dying->Flags & CountedBlock) [[unlikely]]
    tellFreed(*Dying);
  Dying->State = Owner.FreesNothing ? Life::Poisoned : Life::Held;
  fill(Address, Size, DeadByte);
  return true;
}

} // namespace deadbyte::pool
