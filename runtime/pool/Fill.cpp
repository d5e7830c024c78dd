#include "runtime/pool/Fill.h"
#include "abi/Abi.h"
#include "runtime/pool/Blocks.h"
#include "runtime/pool/Lanes.h"

namespace deadbyte::pool {

DEADBYTE_APART void
forEachAroundKept(const Entry &Subject,
                  FunctionRef<void(uintptr_t, uintptr_t)> Visit) {
  const HeapTraits &Traits = Subject.Owner->Of->Traits;
  const uintptr_t Address = Subject.Address;
  const uint32_t Size = Subject.Size;
  if (uint32_t Before = min(Traits.KeepBegin, Size))
    Visit(Address, Address + Before);
  if (Traits.KeepEnd < Size)
    Visit(Address + Traits.KeepEnd, Address + Size);
}

static DEADBYTE_INLINE bool hasUsualPads(const Entry &Subject) {
  return IsHosted && Subject.Tail == sizeof(Lane) && !Subject.FrontLog;
}

static DEADBYTE_INLINE void fillUnkept(const Entry &Subject, size_t Skipped,
                                       unsigned char Byte) {
  const uintptr_t First = Subject.Address + Skipped;
  forEachUnkept(Subject, [=](uintptr_t Begin, uintptr_t End) {
    Begin = max(Begin, First);
    if (Begin < End)
      fill(Begin, End - Begin, Byte);
  });
}

DEADBYTE_HOT void fillNew(const Entry &Fresh, size_t Skipped,
                          unsigned char Byte) {
  // Filling would commit memory that a sparse block may never touch.
  constexpr size_t LargestFilled = 16 * MiB;
  if (IsHosted && Byte && Fresh.Size > LargestFilled) [[unlikely]]
    Skipped = Fresh.Size;
  fillUnkept(Fresh, Skipped, Byte);
  if (hasUsualPads(Fresh)) [[likely]] {
    storeLane(Fresh.end(), laneOf(PadByte));
    return;
  }
  const uintptr_t Front = Fresh.extentBegin();
  fillBytes(Front, Fresh.Address - Front, PadByte);
  fillBytes(Fresh.end(), Fresh.Tail, PadByte);
}

DEADBYTE_HOT void poison(Entry &Freed, Life State) {
  Freed.State = State;
  fillUnkept(Freed, 0, DeadByte);
}

DEADBYTE_HOT void restoreBytes(const Entry &Subject, uintptr_t Copy) {
  const uintptr_t Distance = Copy - Subject.Address;
  forEachUnkept(Subject, [=](uintptr_t Begin, uintptr_t End) {
    copy(Begin, Begin + Distance, End - Begin);
  });
}

static DEADBYTE_APART bool hasIntactOddPads(const Entry &Subject) {
  return holdsOnly(Subject.end(), Subject.Tail, PadByte) &&
         holdsOnly(Subject.extentBegin(), Subject.front(), PadByte);
}

DEADBYTE_HOT bool hasIntactPads(const Entry &Subject) {
  if (hasUsualPads(Subject)) [[likely]]
    return isZero(loadLane(Subject.end()) ^ laneOf(PadByte));
  return !(Subject.Tail || Subject.FrontLog) || hasIntactOddPads(Subject);
}

DEADBYTE_HOT bool looksReplaced(const Entry &Subject) {
  return Subject.Owner->Of->IsPrebuilt && Subject.State == Life::Live &&
         Subject.Tail && !(Subject.Flags & Untouchable) &&
         *pointerTo(Subject.extentEnd() - 1) != PadByte;
}

static DEADBYTE_INLINE bool isGuarded(const Entry &Subject) {
  return !Subject.Owner->HasEnded && !(Subject.Flags & Untouchable);
}

DEADBYTE_HOT bool isDamaged(const Entry &Subject) {
  if (!isGuarded(Subject)) [[unlikely]]
    return false;
  bool IsIntact = hasIntactPads(Subject);
  if (Subject.State == Life::Held)
    forEachUnkept(Subject, [&](uintptr_t Begin, uintptr_t End) {
      IsIntact &= holdsOnly(Begin, End - Begin, DeadByte);
    });
  return !IsIntact;
}

static DEADBYTE_COLD void reportAnyDamage(const Entry &Subject,
                                          const Occasion &When) {
  if (!isGuarded(Subject) || looksReplaced(Subject))
    return;
  Block Facts = factsOf(Subject);
  if (Subject.State == Life::Held)
    forEachUnkept(Subject, [&](uintptr_t Begin, uintptr_t End) {
      verifyFill(Begin, End, Facts, When);
    });
  verifyFill(Facts.end(), Subject.extentEnd(), Facts, When);
  verifyFill(Subject.extentBegin(), Facts.Address, Facts, When);
}

DEADBYTE_HOT void verify(const Entry &Subject, const Occasion &When) {
  if (!IsHosted || isDamaged(Subject)) [[unlikely]]
    reportAnyDamage(Subject, When);
}

} // namespace deadbyte::pool
