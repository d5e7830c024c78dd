#include "runtime/pool/Blocks.h"
#include "abi/Abi.h"
#include "runtime/block/RefObservers.h"
#include "runtime/pool/ActiveCalls.h"
#include "runtime/pool/Fill.h"
#include "runtime/pool/Surroundings.h"

namespace deadbyte::pool {

const char *nameOf(Ending How) {
  constexpr const char *Names[] = {nullptr, "reset", "destroy"};
  return Names[static_cast<unsigned>(How)];
}

DEADBYTE_APART void getFacts(const Entry &Subject, Block &Into) {
  Into = {
      .Address = Subject.Address,
      .Size = Subject.Size,
      .Serial = Subject.Serial,
      .Allocated = Subject.Allocated,
      .Freed = Subject.Freed,
      .Heap = Subject.Owner->Of->Name,
      .FreedBy = nameOf(Subject.FreedBy),
      .Flags = static_cast<unsigned char>(Subject.Flags & ~EntryFlags),
      .Live = Subject.State == Life::Live,
      .InPool = IsHosted || Subject.Owner->Of->HasRules,
#ifndef __linux__
      .StoredFlags = const_cast<unsigned char *>(&Subject.Flags),
#endif
  };
}

DEADBYTE_INLINE_IF_BARE Entry *findEntryAt(const Heap &Of, uintptr_t Address) {
  return searchEntries(Address, Address + 1, [&Of, Address](const Entry &Each) {
    return Each.Address == Address && Each.Owner->Of == &Of;
  });
}

Entry *findLiveAt(const Heap &Of, uintptr_t Address) {
  Entry *Found = findEntryAt(Of, Address);
  return Found && Found->State == Life::Live ? Found : nullptr;
}

DEADBYTE_HOT void unmark(const Entry &Subject) {
  if (IsHosted && Subject.State == Life::Released)
    forEachUnkept(Subject, unmarkByAddress);
}

static DEADBYTE_INLINE void tell(void (*Observer)(const Block &),
                                 const Entry &Subject) {
  if (Observer)
    Observer(factsOf(Subject));
}

DEADBYTE_HOT void tellAllocated(const Entry &Fresh) {
  tell(RefObservers.Allocated, Fresh);
}

DEADBYTE_HOT void tellFreed(const Entry &Dying) {
  if (!IsHosted || (Dying.Flags & CountedBlock) || RefObservers.Allocated)
    tell(RefObservers.Freed, Dying);
}

static DEADBYTE_INLINE void remove(Entry &Old) {
  Pool &Owner = *Old.Owner;
  unmark(Old);
  removeEntry(Old);
  release(Owner);
}

/// A pool whose own object goes away cannot be called again. Its blocks may
/// live on, if the object was copied elsewhere.
static void endPoolsIn(uintptr_t Begin, uintptr_t End) {
  forEachPoolObjectIn(Begin, End, [&](Pool &Each) {
    if (EntryObservers.IsBeingClosed && EntryObservers.IsBeingClosed(Each))
      forgetKey(Each);
    else
      endPool(Each);
  });
}

namespace {
/// Ends the entries in memory that goes away. If their allocator is giving it
/// up, then they are freed by the call that it is in.
class Burial {
public:
  explicit Burial(const Block *Around) : Around(Around) {}

  DEADBYTE_INLINE void add(Entry &Inner) {
    if (Inner.State == Life::Live) {
      blame(Inner);
      tellFreed(Inner);
      Inner.State = Life::Poisoned;
    }
    if (Inner.Freed)
      bury(Inner, Around);
    // The history of an object lasts as long as the block around it is known.
    if (Around && (Inner.Flags & CountedBlock))
      flagBlock(*Around, CountedBlock);
    remove(Inner);
  }

private:
  const ActiveCall *callOf(const Heap &Of) {
    if (!IsHosted)
      return innermostCallOf(Of);
    if (Asked != &Of)
      Answer = innermostCallOf(*(Asked = &Of));
    return Answer;
  }

  void blame(Entry &Inner) {
    const ActiveCall *Call = callOf(*Inner.Owner->Of);
    if (Call && Call->Where) {
      Inner.Freed = Call->Where;
      Inner.FreedBy = endingOf(Call->Role);
    } else {
      Inner.Freed = Around ? Around->Freed : 0;
    }
  }

  const Block *Around;
  const Heap *Asked = nullptr;
  const ActiveCall *Answer = nullptr;
};
} // namespace

void forgetMemory(uintptr_t Begin, uintptr_t End, const Block *Around) {
  Burial Ended(Around);
  searchEntries(Begin, End, [=, &Ended](Entry &Each) {
    // Memory can come and go inside a block that lives on: a fiber's stack.
    if (Each.State != Life::Live || Begin < Each.Address || Each.end() < End ||
        Each.Size == End - Begin)
      Ended.add(Each);
    return false;
  });
  endPoolsIn(Begin, End);
}

DEADBYTE_INLINE_IF_BARE void distrust(Entry &Doubtful) {
  if (Doubtful.State == Life::Live)
    Doubtful.flag(Untouchable);
  else
    forget(Doubtful);
}

static DEADBYTE_COLD void forgetEntriesIn(const Entry &Stale) {
  forEachEntryIn(Stale, [](Entry &Inner) { remove(Inner); });
}

DEADBYTE_HOT void forget(Entry &Stale) {
  if (Stale.Flags & PoolMemory)
    forgetEntriesIn(Stale);
  remove(Stale);
}

DEADBYTE_OUTLINE_IF_BARE void forgetFreed(uintptr_t Begin, uintptr_t End,
                                          Life From) {
  searchEntries(Begin, End, [From](Entry &Each) {
    if (Each.State >= From)
      forget(Each);
    return false;
  });
}

void makeHost(Entry &Around) {
  if (IsHosted && (Around.Flags & PoolMemory))
    return;
  Around.flag(PoolMemory);
#ifdef __linux__
  Around.Owner->IsHost = true;
#endif
}

/// A live block of another pool around the new one is where its pool got its
/// memory. Anything else in the way was freed unseen.
Entry *admit(const Entry &Wanted) {
  const uintptr_t Begin = Wanted.extentBegin();
  const uintptr_t End = Wanted.extentEnd();
  Pool &Owner = *Wanted.Owner;
  const uintptr_t Address = Wanted.Address;
  Entry *Host = searchEntries(Begin, End, [=, &Owner](Entry &Each) {
    if (Each.State == Life::Live && Each.Owner != &Owner &&
        !Each.Owner->HasEnded && Each.Address <= Begin && End <= Each.end())
      return true;
    if (Each.Owner == &Owner && Each.Address != Address &&
        Owner.Of->Traits.HasFree)
      storeRelaxed(Owner.Of->Recuts, true);
    forget(Each);
    return false;
  });
  // Code with no rule may read a header that lies where a freed block was.
  if (loadRelaxed(Owner.Of->Recuts))
    forgetFreed(Begin - HeaderBytes, End + HeaderBytes, Life::Poisoned);
  Entry *Added = addEntry(Wanted, Host);
  // Without its entry, its free could not step back over the front pad.
  if (!IsHosted && !Added && Wanted.FrontLog)
    fatal("no memory left for records");
  if (!Added)
    return nullptr;
  retain(Owner);
  if (Host)
    makeHost(*Host);
  watchMemory(*Added);
  raiseTo(Owner.Of->LargestSeen, uint32_t{Added->Size});
  tellAllocated(*Added);
  return Added;
}

void endBlocksIn(const Entry &Dying) {
  Block Around = factsOf(Dying);
  Burial Ended(&Around);
  forEachEntryIn(Dying, [&](Entry &Inner) { Ended.add(Inner); });
  endPoolsIn(Dying.Address, Dying.end());
}

DEADBYTE_HOT void noteFreed(Entry &Dying, Site Where, Ending How) {
  Dying.Freed = Where;
  Dying.FreedBy = How;
  if (Dying.Flags & PoolMemory) [[unlikely]]
    (IsHosted ? endBlocksIn : EntryObservers.EndBlocksIn)(Dying);
  tellFreed(Dying);
}

DEADBYTE_HOT void handBack(Entry &Freed) {
  if (Freed.State == Life::Held && Freed.Owner->keepsPoison()) {
    Freed.State = Life::Poisoned;
    return;
  }
  Freed.State = Life::Released;
  if (IsHosted)
    forEachUnkept(Freed, markByAddress);
}

/// Where an allocator would put a link in memory that it has back.
static constexpr size_t LinkBytes = 2 * sizeof(uintptr_t);

static bool poisonsAtReset(const Pool &Owner) {
  return Owner.Mode == HeapMode::Wrap && Owner.Of->IsArena &&
         !Owner.Of->IsPrebuilt && isSingleThreaded();
}

void prepareToRetire(Pool &Owner, Site Where, Ending How, const Caller &From) {
  if (Owner.Mode == HeapMode::Observe)
    return;
  bool WillPoison = poisonsAtReset(Owner);
  forEachEntryOf(Owner, [&](Entry &Each) {
    if (Each.State != Life::Live || (Each.Flags & Untouchable))
      return;
    verifyAtFree(Each, From);
    if (!IsHosted)
      return;
    if (Owner.keepsPoison()) {
      noteFreed(Each, Where, How);
      poison(Each, Life::Poisoned);
    } else if (WillPoison) {
      rememberBytes(Each, LinkBytes);
    }
  });
}

/// Whether a reset has surely left nothing of its own in a block. A link that
/// it wrote may happen to equal what was there.
static DEADBYTE_INLINE bool isUntouchedByReset(const Entry &Freed) {
  for (size_t At = 0; At < min<size_t>(Freed.Size, LinkBytes);
       At += sizeof(uintptr_t)) {
    uintptr_t Word = 0;
    __builtin_memcpy_inline(&Word, pointerTo(Freed.Address + At), sizeof(Word));
    bool MayBeAddress = Word > 4 * KiB && Word < UINTPTR_MAX / 2 &&
                        Word % sizeof(uintptr_t) == 0;
    if (MayBeAddress || (!Word && !At))
      return false;
  }
  return hasIntactPads(Freed) && hasRememberedBytes(Freed, LinkBytes);
}

void retireBlocksOf(Pool &Owner, Site Where, Ending How) {
  bool MayPoison = poisonsAtReset(Owner);
  // Only then can a report need proof that the memory has no new use.
  bool NeedsProof = How != Ending::Reset || Owner.Of->IsPrebuilt;
  sweepEntriesOf(Owner, [&](Entry &Each) {
    if (Each.State == Life::Held)
      handBack(Each);
    if (Each.State != Life::Live || askLibraryAbout(Each) == Verdict::InUse)
      return;
    noteFreed(Each, Where, How);
    bool CanRead = IsHosted && (MayPoison || NeedsProof) && canStillRead(Each);
    if (CanRead && MayPoison && Each.Tail && isUntouchedByReset(Each)) {
      poison(Each, Life::Poisoned);
      return;
    }
    handBack(Each);
    if (CanRead && NeedsProof)
      rememberBytes(Each, Each.Size);
  });
  Owner.Delayed.clear();
}

} // namespace deadbyte::pool
