#include "runtime/pool/Lookup.h"
#include "abi/Abi.h"
#include "runtime/pool/ActiveCalls.h"
#include "runtime/pool/Blocks.h"
#include "runtime/pool/Fill.h"
#include "runtime/pool/Surroundings.h"

namespace deadbyte::pool {

uintptr_t endOf(uintptr_t Address, size_t Size) {
  return Address + min<size_t>(Size, UINTPTR_MAX - Address);
}

bool isAtFault(const Entry &Subject, uintptr_t Begin, uintptr_t End) {
  const Pool &Owner = *Subject.Owner;
  const bool StartsBefore = Begin < Subject.Address;
  const bool EndsAfter = End > Subject.end();
  const bool TouchesPad =
      (StartsBefore && Subject.FrontLog) || (EndsAfter && Subject.Tail);
  if (Subject.State == Life::Live) {
    if (Owner.HasEnded || (Subject.Flags & Untouchable))
      return false;
    // With no pad, only a range that starts inside shows an overflow.
    return TouchesPad || (EndsAfter && !StartsBefore && !Owner.Of->IsPrebuilt &&
                          !(Subject.Flags & Stretched));
  }
  if (TouchesPad && Subject.State == Life::Held)
    return true;
  bool TouchesDead = false;
  forEachUnkept(Subject, [&](uintptr_t DeadBegin, uintptr_t DeadEnd) {
    if (Begin < DeadEnd && DeadBegin < End)
      TouchesDead = true;
  });
  return TouchesDead;
}

bool isValidInEntries(uintptr_t Address, size_t Size) {
  uintptr_t End = endOf(Address, Size);
  const Entry *First = findEntry(Address);
  if (First && First->State == Life::Live && First->Address <= Address &&
      End <= First->end() && !(First->Flags & PoolMemory)) [[likely]]
    return true;
  // The usual case: an allocator follows or makes a link in its free list.
  if (First && First->State >= Life::Poisoned && First->Address <= Address &&
      End <= First->extentEnd() && isInsideAllocator(*First->Owner->Of))
    return true;
  // Or it wipes a whole slot. A collector's write has to be noted.
  return !searchEntries(Address, End, [&](const Entry &Each) {
    const Heap &Of = *Each.Owner->Of;
    return isAtFault(Each, Address, End) &&
           (!isInsideAllocator(Of) ||
            (Each.State == Life::Live &&
             innermostCallOf(Of)->Role == PoolRole::Walker));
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
  uintptr_t Touched = Made.Address < Live.Address
                          ? max(Made.Address, Live.extentBegin())
                          : max(Made.Address, Live.end());
  return Live.Owner->Of->IsPrebuilt && *pointerTo(Touched) != PadByte;
}

/// The entry where the bad part of an access starts, if it is the program's.
static Entry *lowestAtFault(const Access &Made, uintptr_t End) {
  Entry *Lowest = nullptr;
  searchEntries(Made.Address, End, [&](Entry &Each) {
    const Heap &Of = *Each.Owner->Of;
    if (!isAtFault(Each, Made.Address, End))
      return false;
    if (!isInsideAllocator(Of)) {
      if (!Lowest || Each.Address < Lowest->Address)
        Lowest = &Each;
    } else if (Made.IsWrite && Each.State == Life::Live &&
               innermostCallOf(Of)->Role == PoolRole::Walker) {
      // A collector is sweeping it away.
      distrust(Each);
    }
    return false;
  });
  return Lowest;
}

bool blameEntry(const Access &Made, bool ByPrebuilt, Block &Found) {
  uintptr_t End = endOf(Made.Address, Made.Size);
  while (Entry *Blamed = lowestAtFault(Made, End)) {
    bool IsLive = Blamed->State == Life::Live;
    // A prebuilt allocator has functions that no rule names.
    bool MayBeOwn = ByPrebuilt && Blamed->Owner->Of->IsPrebuilt;
    if (IsLive ? !hasLostItsPad(*Blamed, Made)
               : Blamed->State == Life::Held ||
                     !(MayBeOwn || mayBeReused(*Blamed, Made))) {
      Found = factsOf(*Blamed);
      if (!IsLive && (Found.Flags & PoolMemory))
        lookForBuried(Made.Address, Found);
      return true;
    }
    distrust(*Blamed);
    if (Made.IsWrite)
      forgetFreed(Made.Address, End);
  }
  return false;
}

bool findInEntries(uintptr_t Address, Block &Found) {
  const Entry *Innermost = findEntry(Address);
  auto Holds = [&](const Entry &Each) {
    return Address - Each.Address < Each.Size;
  };
  if (Innermost && !Holds(*Innermost))
    Innermost = searchEntries(Address, Address + 1, Holds);
  if (!Innermost)
    return false;
  // What may be out of date must not lead to a finding.
  const Pool &Owner = *Innermost->Owner;
  if (Innermost->State >= Life::Poisoned &&
      (Owner.HasEnded || Owner.Of->IsPrebuilt) &&
      mayBeReused(*Innermost, {Address, 1, false}))
    return false;
  Found = factsOf(*Innermost);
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

void verifyEntries(const Occasion &When) {
  forEachPool([&](Pool &Owner) {
    if (Owner.Mode == HeapMode::Observe || Owner.HasEnded)
      return;
    forEachEntryOf(Owner, [&](Entry &Each) {
      // Prebuilt code may have freed a block unseen, and a frame may be gone.
      bool IsOurs = Each.State == Life::Held ||
                    (Each.State == Life::Live && !Owner.Of->IsPrebuilt);
      if (!IsOurs || ((Each.Flags & OnStack) && !When.From) ||
          !canStillRead(Each) || (IsHosted && !isDamaged(Each)))
        return;
      // An allocator that is freeing a block may write all over it.
      if (Each.State == Life::Held || !isAnyCallActive())
        verify(Each, When);
    });
  });
}

void noteOverwritten(uintptr_t Address, size_t Size) {
  uintptr_t End = endOf(Address, Size);
  searchEntries(Address, End, [&](Entry &Each) {
    if (isAtFault(Each, Address, End) && !isInsideAllocator(*Each.Owner->Of))
      distrust(Each);
    return false;
  });
}

} // namespace deadbyte::pool
