// Makes the frees that were put off.
#include "runtime/platform/Guard.h"
#include "runtime/pool/Blocks.h"
#include "runtime/pool/Fill.h"
#include "runtime/pool/Hook.h"
#include "runtime/pool/Lanes.h"
#include "runtime/pool/Surroundings.h"

#ifdef __linux__
#include "runtime/platform/Linux.h"

#include <time.h>
#endif

namespace deadbyte::pool {

namespace {
/// A free that has left the quarantine.
struct DueFree {
#ifdef __linux__
  Entry *Freed;
  uintptr_t Serial;
#endif
  PoolReplay Replay;
  uintptr_t Ptr;
  size_t Size;
  uintptr_t Arguments[MaxSavedArguments];
};
} // namespace

/// A long quarantine is shortened by this many at a time.
static constexpr size_t Batch = IsHosted ? 32 : 1;

/// False if no call is to be made for it.
static DEADBYTE_INLINE bool prepare(DelayedFree &Oldest, DueFree &Due) {
  Entry &Held = *Oldest.Held;
  if (Held.Serial != Oldest.Serial || Held.State != Life::Held) [[unlikely]]
    return false;
#ifdef __linux__
  Due.Freed = &Held;
  Due.Serial = Held.Serial;
#endif
  Due.Replay = Oldest.Replay;
  Due.Ptr = Held.extentBegin();
  Due.Size = Held.extentSize();
  verifyAtEviction(Held);
  if (!IsHosted || Oldest.ByteCount)
    restoreBytes(Held, Oldest.bytes());
  const uintptr_t *Saved = Oldest.arguments();
  copyWords(Due.Arguments, Saved, Oldest.ArgumentCount);
  // The program may have freed what one of them points to.
  for (unsigned Mask = Oldest.Pointers; Mask; Mask /= 2, ++Saved) [[unlikely]]
    if (Mask % 2 && !isValidRange(*Saved, 1))
      Due.Replay = nullptr;
  handBack(Held);
  return Due.Replay;
}

static DEADBYTE_OUTLINE_IF_BARE void evict(const Hook &This, Pool &Owner,
                                           size_t Count) {
  DueFree Frees[Batch];
  DueFree *End = Frees;
  do {
    End += prepare(Owner.Delayed.oldest(), *End);
    Owner.Delayed.pop();
  } while (Batch > 1 && --Count);
  if (End == Frees)
    return;
#ifdef __linux__
  // What has waited in the quarantine has left the cache.
  Owner.Delayed.forOldest(Batch, [](const DelayedFree &Soon) {
    __builtin_prefetch(Soon.Held);
    prefetchBlock(Soon.Address, Soon.Size);
  });
#endif

  PoolThread &Thread = *This.Thread;
  const size_t Depth = Thread.Calls.size();
  const bool HadAll = holdsAll(Thread);
  beginCall(This, PoolRole::Free, Owner.Key, Frees->Ptr);
#ifdef __linux__
  ++Owner.EvictionsBegun;
#endif
  unlockPools(Thread);
  for (const DueFree *Due = Frees;;) {
    Guard::suspend([&] { Due->Replay(Due->Ptr, Due->Size, Due->Arguments); });
    if (Batch == 1 || ++Due == End)
      break;
#ifdef __linux__
    Thread.Calls[Depth].Ptr = Due->Ptr;
#endif
  }
  lockPool(Thread, &Owner);
  if (HadAll)
    widen(Thread);
  Thread.Calls.shortenTo(Depth);
#ifdef __linux__
  ++Owner.EvictionsDone;
  if (This.Of->IsPrebuilt)
    for (const DueFree *Each = Frees; Each != End; ++Each)
      if (Each->Freed->is(Each->Serial) && canStillRead(*Each->Freed))
        rememberBytes(*Each->Freed, Each->Freed->Size);
#endif
}

DEADBYTE_HOT bool isOverBudget(const Pool &Owner, size_t MoreBlocks,
                               size_t MoreBytes) {
  const Quarantine &Delayed = Owner.Delayed;
  return Delayed.weight() + MoreBytes > Owner.Of->budget() ||
         Delayed.size() + MoreBlocks > Owner.Of->Traits.BudgetBlocks ||
         areQuarantinesFull(Owner);
}

void drain(const Hook &This, Pool &Owner, size_t Keep) {
  retain(Owner);
  while (size_t Size = Owner.Delayed.size()) {
    if (Size > Keep)
      evict(This, Owner, min(Size - Keep, Batch));
    else if (isOverBudget(Owner, 0, 0))
      evict(This, Owner, min(1 + (Size / 128), Batch));
    else
      break;
  }
  // Another thread has ended it in between.
  if (Owner.Users == 1)
    widen(*This.Thread);
  release(Owner);
}

#ifdef __linux__
bool hasRoomSince(Hook &This, Pool &Full) {
  // The other thread may never come back: this can be a forked child.
  constexpr unsigned MostWaits = 10'000;
  if (isSingleThreaded())
    return false;
  if (This.EvictionsSeen != Full.EvictionsDone) {
    This.EvictionsSeen = Full.EvictionsDone;
    return true;
  }
  if (static_cast<int32_t>(Full.EvictionsBegun - Full.EvictionsDone) <= 0)
    return false;
  if (++This.Waits > MostWaits) {
    Full.EvictionsBegun = Full.EvictionsDone;
    return false;
  }
  unlockPools(*This.Thread);
  constexpr timespec Pause = {0, 50'000};
  systemCall(SYS_nanosleep, &Pause, nullptr);
  lockPools(*This.Thread);
  return true;
}
#else
bool hasRoomSince(Hook & /*This*/, Pool & /*Full*/) { return false; }
#endif

} // namespace deadbyte::pool
