#include "runtime/pool/Lookup.h"
#include "abi/Abi.h"
#include "runtime/pool/ActiveCalls.h"
#include "runtime/pool/Blocks.h"
#include "runtime/pool/Fill.h"
#include "runtime/pool/Surroundings.h"

namespace deadbyte::pool {

/// The end of a range, which stops at the top of memory.
static uintptr_t endOf(uintptr_t Address, size_t Size) {
  return Address + min<size_t>(Size, UINTPTR_MAX - Address);
}

/// Whether a range that overlaps an entry's extent does so in the wrong place.
static bool isAtFault(const Entry &Subject, uintptr_t Begin, uintptr_t End) {
  const Pool &Owner = *Subject.Owner;
  const bool IsLive = Subject.State == Life::Live;
  if (IsLive && (Owner.HasEnded || (Subject.Flags & Untouchable)))
    return false;
  const uintptr_t Address = Subject.Address;
  const uintptr_t Last = Subject.end();
  if (Subject.State <= Life::Held &&
      ((Begin < Address && Subject.FrontLog) || (End > Last && Subject.Tail)))
    return true;
  // With no pad, only a range that starts inside shows an overflow.
  if (IsLive)
    return End > Last && Begin >= Address && !Owner.Of->IsPrebuilt &&
           !(Subject.Flags & Stretched);
  Begin = max(Begin, Address);
  End = min(End, Last);
  const HeapTraits &Traits = Owner.Of->Traits;
  return Begin < End &&
         (Begin - Address < Traits.KeepBegin || End - Address > Traits.KeepEnd);
}

Entry *lowestAtFault(const Access &Made, Excuse IsExcused) {
  const uintptr_t End = endOf(Made.Address, Made.Size);
  Entry *Lowest = nullptr;
  searchEntries(Made.Address, End, [&](Entry &Each) {
    if (isAtFault(Each, Made.Address, End) &&
        !(IsExcused && IsExcused(Each, Made.IsWrite)) &&
        (!Lowest || Each.Address < Lowest->Address))
      Lowest = &Each;
    return false;
  });
  return Lowest;
}

bool isValidInEntries(uintptr_t Address, size_t Size) {
  uintptr_t End = endOf(Address, Size);
  const Entry *First = findEntry(Address);
  if (First && First->State == Life::Live && First->Address <= Address &&
      End <= First->end() && !(First->Flags & PoolMemory)) [[likely]]
    return true;
  // The usual case: an allocator follows or makes a link in its free list.
  if (First && First->State >= Life::Poisoned && First->Address <= Address &&
      End <= First->extentEnd() && runningCallOf(*First->Owner->Of))
    return true;
  // Or it wipes a whole slot. A collector's write has to be noted.
  return !searchEntries(Address, End, [&](const Entry &Each) {
    if (!isAtFault(Each, Address, End))
      return false;
    const ActiveCall *Own = runningCallOf(*Each.Owner->Of);
    return !Own || (Each.State == Life::Live && Own->Role == PoolRole::Walker);
  });
}

/// Whether the memory of a block that its allocator has back may have a new use
/// that no hook saw. Then only a read of unchanged bytes is an error, or if the
/// allocator is prebuilt, a write to them.
static bool mayBeReused(const Entry &Freed, const Access &Made) {
  const Pool &Owner = *Freed.Owner;
  // Nobody writes all over a pool through one of its blocks.
  if (Made.IsWrite && (Made.Address < Freed.extentBegin() ||
                       Made.Size > 2 * Freed.extentSize() + MinPadBytes))
    return true;
  Verdict Said = askLibraryAbout(Freed);
  if (Said == Verdict::InUse)
    return true;
  if (Freed.State == Life::Poisoned &&
      *pointerTo(max(Made.Address, Freed.Address)) != DeadByte)
    return true;
  if (!Owner.HasEnded && !Owner.Of->IsPrebuilt)
    return false;
  if (Made.IsWrite && Owner.HasEnded && Said != Verdict::Freed)
    return true;
  return Freed.State != Life::Poisoned &&
         (!canStillRead(Freed) || !hasRememberedBytes(Freed, Freed.Size));
}

/// Prebuilt code may have freed a block, and reused its memory, unseen.
static bool hasLostItsPad(const Entry &Live, const Access &Made) {
  if (!Live.Owner->Of->IsPrebuilt)
    return false;
  uintptr_t Pad = Made.Address < Live.Address ? Live.extentBegin() : Live.end();
  return *pointerTo(max(Made.Address, Pad)) != PadByte;
}

/// Whether an access that is at fault is made by the entry's own allocator.
static bool isAllocatorsOwn(Entry &Touched, bool IsWrite) {
  const ActiveCall *Own = runningCallOf(*Touched.Owner->Of);
  if (!Own)
    return false;
  // A collector is sweeping it away.
  if (IsWrite && Touched.State == Life::Live && Own->Role == PoolRole::Walker)
    distrust(Touched);
  return true;
}

bool blameEntry(const Access &Made, bool ByPrebuilt, Block &Found) {
  while (Entry *Blamed = lowestAtFault(Made, isAllocatorsOwn)) {
    bool IsLive = Blamed->State == Life::Live;
    // A prebuilt allocator has functions that no rule names.
    bool MayBeOwn = ByPrebuilt && Blamed->Owner->Of->IsPrebuilt;
    if (IsLive ? !hasLostItsPad(*Blamed, Made)
               : Blamed->State == Life::Held ||
                     !(MayBeOwn || mayBeReused(*Blamed, Made))) {
      getFacts(*Blamed, Found);
      if (!IsLive && (Found.Flags & PoolMemory))
        lookForBuried(Made.Address, Found);
      return true;
    }
    distrust(*Blamed);
    if (Made.IsWrite)
      forgetFreed(Made.Address, endOf(Made.Address, Made.Size));
  }
  return false;
}

bool findInEntries(uintptr_t Address, Block &Found) {
  const Entry *Innermost = IsHosted ? findEntry(Address) : nullptr;
  auto Holds = [=](const Entry &Each) {
    return Address - Each.Address < Each.Size;
  };
  if (!IsHosted || (Innermost && !Holds(*Innermost)))
    Innermost = searchEntries(Address, Address + 1, Holds);
  if (!Innermost)
    return false;
  // What may be out of date must not lead to a finding.
  const Pool &Owner = *Innermost->Owner;
  if (Innermost->State >= Life::Poisoned &&
      (Owner.HasEnded || Owner.Of->IsPrebuilt) &&
      mayBeReused(*Innermost, {Address, 1, false}))
    return false;
  getFacts(*Innermost, Found);
  if (!Found.Live && (Found.Flags & PoolMemory))
    lookForBuried(Address, Found);
  return true;
}

bool flagEntry(const Block &Owner, BlockFlag Flag) {
  Entry *Found =
      searchEntries(Owner.Address, Owner.Address + 1, [&](const Entry &Each) {
        return Each.is(static_cast<uintptr_t>(Owner.Serial));
      });
  if (Found)
    Found->flag(Flag);
  return Found;
}

void verifyIfOurs(const Entry &Subject, const Occasion &When) {
  const Pool &Owner = *Subject.Owner;
  // Prebuilt code may have freed a block unseen, and a frame may be gone.
  bool IsOurs = Subject.State == Life::Held ||
                (Subject.State == Life::Live && !Owner.Of->IsPrebuilt);
  if (!IsOurs || Owner.Mode == HeapMode::Observe ||
      ((Subject.Flags & OnStack) && !When.From) || !canStillRead(Subject) ||
      (IsHosted && !isDamaged(Subject)))
    return;
  // An allocator that is freeing a block may write all over it.
  if (Subject.State == Life::Held || !isAnyCallActive())
    verify(Subject, When);
}

void verifyEntries(const Occasion &When) {
  forEachPool([&](Pool &Owner) {
    if (Owner.Mode != HeapMode::Observe && !Owner.HasEnded)
      forEachEntryOf(Owner, [&](Entry &Each) { verifyIfOurs(Each, When); });
  });
}

void noteOverwritten(uintptr_t Address, size_t Size) {
  lowestAtFault({Address, Size, true}, [](Entry &Each, bool IsWrite) {
    if (!isAllocatorsOwn(Each, IsWrite))
      distrust(Each);
    return true;
  });
}

} // namespace deadbyte::pool
