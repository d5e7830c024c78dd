#include "runtime/pool/Blocks.h"
#include "abi/Abi.h"
#include "runtime/block/RefObservers.h"
#include "runtime/pool/ActiveCalls.h"
#include "runtime/pool/Surroundings.h"

namespace deadbyte::pool {

const char *nameOf(Ending How) {
  constexpr const char *Names[] = {nullptr, "reset", "destroy"};
  return Names[static_cast<unsigned>(How)];
}

Block factsOf(const Entry &Subject) {
  return {.Address = Subject.Address,
          .Size = Subject.Size,
          .Serial = Subject.Serial,
          .Allocated = Subject.Allocated,
          .Freed = Subject.Freed,
          .Heap = Subject.Owner->Of->Name,
          .FreedBy = nameOf(Subject.FreedBy),
          .Flags = static_cast<unsigned char>(Subject.Flags & ~EntryFlags),
          .Live = Subject.State == Life::Live,
          .InPool = IsHosted || Subject.Owner->Of->HasRules};
}

Entry *findEntryAt(const Heap &Of, uintptr_t Address) {
  return searchEntries(Address, Address + 1, [&](const Entry &Each) {
    return Each.Address == Address && Each.Owner->Of == &Of;
  });
}

static void unmark(const Entry &Subject) {
  if (Subject.State == Life::Released)
    forEachUnkept(Subject, unmarkByAddress);
}

static void tellForgotten(const Entry &Old) {
  if ((Old.Flags & CountedBlock) && RefObservers.Forgotten)
    RefObservers.Forgotten(factsOf(Old));
}

void tellAllocated(const Entry &Fresh) {
  if (RefObservers.Allocated)
    RefObservers.Allocated(factsOf(Fresh));
}

void tellFreed(const Entry &Dying) {
  if (((Dying.Flags & CountedBlock) || RefObservers.Allocated) &&
      RefObservers.Freed)
    RefObservers.Freed(factsOf(Dying));
}

static void remove(Entry &Old) {
  Pool &Owner = *Old.Owner;
  unmark(Old);
  removeEntry(Old);
  release(Owner);
}

/// A pool whose own object goes away cannot be called again. Its blocks may
/// live on, if the object was copied elsewhere.
static void endPoolsIn(uintptr_t Begin, uintptr_t End) {
  forEachPoolObjectIn(Begin, End, [&](Pool &Each) {
    if (isBeingClosed(Each))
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

  void add(Entry &Inner) {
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
    else
      tellForgotten(Inner);
    remove(Inner);
  }

private:
  void blame(Entry &Inner) {
    if (Asked != Inner.Owner->Of) {
      Asked = Inner.Owner->Of;
      const ActiveCall *Call = innermostCallOf(*Asked);
      Where = Call ? Call->Where : 0;
      How = Where ? endingOf(Call->Role) : Ending::Free;
      if (!Where && Around)
        Where = Around->Freed;
    }
    Inner.Freed = Where;
    Inner.FreedBy = How;
  }

  const Block *Around;
  const Heap *Asked = nullptr;
  Site Where = 0;
  Ending How = Ending::Free;
};
} // namespace

void forgetMemory(uintptr_t Begin, uintptr_t End, const Block *Around) {
  Burial Ended(Around);
  searchEntries(Begin, End, [&](Entry &Each) {
    // Memory can come and go inside a block that lives on: a fiber's stack.
    if (Each.State != Life::Live || Begin < Each.Address || Each.end() < End ||
        Each.Size == End - Begin)
      Ended.add(Each);
    return false;
  });
  endPoolsIn(Begin, End);
}

void distrust(Entry &Doubtful) {
  if (Doubtful.State == Life::Live)
    Doubtful.flag(Untouchable);
  else
    forget(Doubtful);
}

void forget(Entry &Stale) {
  if (Stale.Flags & PoolMemory)
    forEachEntryIn(Stale, [](Entry &Inner) {
      tellForgotten(Inner);
      remove(Inner);
    });
  tellForgotten(Stale);
  remove(Stale);
}

void forgetFreed(uintptr_t Begin, uintptr_t End) {
  searchEntries(Begin, End, [](Entry &Each) {
    if (Each.State != Life::Live)
      forget(Each);
    return false;
  });
}

/// A live block of another pool around the new one is where its pool got its
/// memory. Anything else in the way was freed unseen.
static Entry *admitAmongOthers(const Entry &Wanted) {
  uintptr_t Begin = Wanted.extentBegin();
  uintptr_t End = Wanted.extentEnd();
  Entry *Host = searchEntries(Begin, End, [&](Entry &Each) {
    if (Each.State == Life::Live && Each.Owner != Wanted.Owner &&
        !Each.Owner->HasEnded && Each.Address <= Begin && End <= Each.end())
      return true;
    forget(Each);
    return false;
  });
  Entry *Added = addEntry(Wanted, Host);
  // Without its entry, its free could not step back over the front pad.
  if (!IsHosted && !Added && Wanted.FrontLog)
    fatal("no memory left for records");
  if (!Added)
    return nullptr;
  retain(*Wanted.Owner);
  if (Host && !(Host->Flags & PoolMemory))
    Host->flag(PoolMemory);
  watchMemory(*Added);
  return Added;
}

Entry *admit(const Entry &Wanted) {
  Entry *Found = Wanted.Owner->Latest;
  if (!Found || Found->Address != Wanted.Address || Found->State == Life::Gone)
    Found = findEntry(Wanted.Address);
  if (Found && Found->Owner == Wanted.Owner && Found->State >= Life::Poisoned &&
      Found->Address == Wanted.Address && Found->Size == Wanted.Size &&
      Found->Tail == Wanted.Tail && Found->FrontLog == Wanted.FrontLog) {
    tellForgotten(*Found);
    unmark(*Found);
    renewEntry(*Found, Wanted);
  } else {
    Found = admitAmongOthers(Wanted);
  }
  Heap &Of = *Wanted.Owner->Of;
  Of.LargestSeen = max(Of.LargestSeen, Wanted.Size);
  if (Found)
    tellAllocated(*Found);
  return Found;
}

void fillNew(const Entry &Fresh, size_t Skipped, unsigned char Byte) {
  // Filling would commit memory that a sparse block may never touch.
  constexpr size_t LargestFilled = 16 * MiB;
  if (Byte && Fresh.Size > LargestFilled)
    Skipped = Fresh.Size;
  forEachUnkept(Fresh, [&](uintptr_t Begin, uintptr_t End) {
    Begin = max(Begin, Fresh.Address + Skipped);
    if (Begin < End)
      fillBytes(Begin, End - Begin, Byte);
  });
  if (Fresh.FrontLog)
    fillBytes(Fresh.extentBegin(), Fresh.front(), PadByte);
  fillBytes(Fresh.end(), Fresh.Tail, PadByte);
}

static DEADBYTE_INLINE bool holdsOnly(uintptr_t Begin, uintptr_t End,
                                      unsigned char Byte) {
  if (IsHosted && End - Begin == sizeof(Lane))
    return isZero(loadLane(Begin) ^ laneOf(Byte));
  return Begin == End || findOtherByte(Begin, End, Byte) == End;
}

static DEADBYTE_INLINE bool hasIntactPads(const Entry &Subject) {
  return holdsOnly(Subject.end(), Subject.extentEnd(), PadByte) &&
         holdsOnly(Subject.extentBegin(), Subject.Address, PadByte);
}

bool looksReplaced(const Entry &Subject) {
  return Subject.Owner->Of->IsPrebuilt && Subject.State == Life::Live &&
         Subject.Tail && !(Subject.Flags & Untouchable) &&
         *pointerTo(Subject.extentEnd() - 1) != PadByte;
}

static DEADBYTE_COLD void reportDamage(const Entry &Subject,
                                       const Occasion &When) {
  if (looksReplaced(Subject))
    return;
  Block Facts = factsOf(Subject);
  if (Subject.State == Life::Held)
    forEachUnkept(Subject, [&](uintptr_t Begin, uintptr_t End) {
      verifyPoison(Begin, End, Facts, When);
    });
  verifyPad(Subject.end(), Subject.extentEnd(), &Facts, nullptr, When);
  verifyPad(Subject.extentBegin(), Subject.Address, nullptr, &Facts, When);
}

bool isDamaged(const Entry &Subject) {
  if (Subject.Owner->HasEnded || (Subject.Flags & Untouchable))
    return false;
  bool IsIntact = hasIntactPads(Subject);
  if (Subject.State == Life::Held)
    forEachUnkept(Subject, [&](uintptr_t Begin, uintptr_t End) {
      IsIntact &= holdsOnly(Begin, End, DeadByte);
    });
  return !IsIntact;
}

void verify(const Entry &Subject, const Occasion &When) {
  if (isDamaged(Subject)) [[unlikely]]
    reportDamage(Subject, When);
}

void endBlocksIn(const Entry &Dying) {
  Block Around = factsOf(Dying);
  Burial Ended(&Around);
  forEachEntryIn(Dying, [&](Entry &Inner) { Ended.add(Inner); });
  endPoolsIn(Dying.Address, Dying.end());
}

void noteFreed(Entry &Dying, Site Where, Ending How) {
  Dying.Freed = Where;
  Dying.FreedBy = How;
  if (Dying.Flags & PoolMemory) [[unlikely]]
    endBlocksIn(Dying);
  tellFreed(Dying);
}

void poison(Entry &Freed, Life State) {
  Freed.State = State;
  forEachUnkept(Freed, [](uintptr_t Begin, uintptr_t End) {
    fillBytes(Begin, End - Begin, DeadByte);
  });
}

void handBack(Entry &Freed) {
  Freed.Owner->Latest = &Freed;
  if (Freed.State == Life::Held && Freed.Owner->keepsPoison()) {
    Freed.State = Life::Poisoned;
    return;
  }
  Freed.State = Life::Released;
  forEachUnkept(Freed, markByAddress);
}

/// Where an allocator would put a link in memory that it has back.
static constexpr size_t LinkBytes = 2 * sizeof(uintptr_t);

static bool poisonsAtReset(const Pool &Owner) {
  return Owner.Mode == HeapMode::Wrap && Owner.Of->isArena() &&
         !Owner.Of->IsPrebuilt && isSingleThreaded();
}

void prepareToRetire(Pool &Owner, Site Where, Ending How, const Caller &From) {
  if (Owner.Mode == HeapMode::Observe)
    return;
  bool WillPoison = poisonsAtReset(Owner);
  forEachEntryOf(Owner, [&](Entry &Each) {
    if (Each.State != Life::Live || (Each.Flags & Untouchable))
      return;
    verify(Each, {"at free", &From});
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
static bool isUntouchedByReset(const Entry &Freed) {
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
  forEachEntryOf(Owner, [&](Entry &Each) {
    if (Each.State == Life::Held)
      handBack(Each);
    if (Each.State != Life::Live || askLibraryAbout(Each) == Verdict::InUse)
      return;
    noteFreed(Each, Where, How);
    bool CanRead = (MayPoison || NeedsProof) && canStillRead(Each);
    if (CanRead && MayPoison && Each.Tail && isUntouchedByReset(Each)) {
      poison(Each, Life::Poisoned);
      return;
    }
    handBack(Each);
    if (CanRead && NeedsProof)
      rememberBytes(Each, Each.Size);
  });
  Owner.Delayed.clear();
  unlistEntriesOf(Owner);
}

} // namespace deadbyte::pool
