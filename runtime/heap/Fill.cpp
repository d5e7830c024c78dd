#include "runtime/heap/Fill.h"
#include "runtime/base/Processor.h"
#include "runtime/block/RefObservers.h"
#include "runtime/heap/Lookup.h"

namespace deadbyte {

static bool holdsOnly(uintptr_t Begin, uintptr_t End, unsigned char Value) {
  return findOtherByte(Begin, End, Value) == End;
}

/// Whether whole lanes hold only dead bytes and pad bytes, in any order.
static bool holdsOnlyPoison(uintptr_t Begin, uintptr_t End) {
  Lane Differences{};
  for (; Begin < End; Begin += sizeof(Lane))
    Differences |= loadLane(Begin) ^ laneOf(PadByte);
  return isZero(Differences & ~laneOf(PoisonBit));
}

static bool isIntact(Slot Where, Status Now) {
  uintptr_t Begin = Where.blockBegin(Now);
  uintptr_t End = Begin + Where.blockSize(Now);
  return Now.State == BusySlot ||
         (holdsOnly(Where.begin(), Begin, PadByte) &&
          (Now.State != DeadSlot || holdsOnly(Begin, End, DeadByte)) &&
          (Now.State != UnusedSlot || holdsOnlyPoison(Begin, End)) &&
          holdsOnly(End, Where.end(), PadByte));
}

/// Whether those of the tiny slots that hold only poison hold the right bytes.
/// Leaves the others in Mask.
static DEADBYTE_INLINE bool haveIntactPoison(Slot First, uint64_t &Mask) {
  static constexpr SlidingImage<LargestTinySlot> DeadImage(DeadByte);
  constexpr size_t Line = 2 * sizeof(WideLane);
  const size_t SlotSize = First.Owner->SlotSize;
  const size_t LastLine = max(SlotSize, Line) - Line;
  const Meta *Metas = &First.meta();
  const uintptr_t Slots = First.begin();
  WideLane Differences{};
  uint64_t Others = 0;
  for (uint64_t Left = Mask; Left; Left &= Left - 1) {
    size_t Bit = __builtin_ctzll(Left);
    __builtin_prefetch(Metas + Bit + 128);
    Status Now = Metas[Bit].load();
    // An unused slot looks like a dead block of no bytes.
    if (Now.word() & Status{.State = LiveSlot, .AlignmentLog = 15}.word())
        [[unlikely]] {
      Others |= uint64_t{1} << Bit;
      continue;
    }
    const uintptr_t Begin = Slots + (Bit * SlotSize);
    const uintptr_t Image = DeadImage.forSize(Now.Size);
    auto Compare = [&](size_t One, size_t Other) {
      // The processor's own prefetching stops at the end of each small page.
      __builtin_prefetch(pointerTo(Begin + One + (6 * KiB)));
      for (size_t At : (size_t[]){One, Other}) {
        WideLane Found;
        WideLane Expected;
        loadWideLane(Found, Begin + At);
        loadWideLane(Expected, Image + At);
        Differences |= Found ^ Expected;
      }
    };
#pragma nounroll
    for (size_t At = 0; At < LastLine; At += Line)
      Compare(At, At + sizeof(WideLane));
    Compare(LastLine, SlotSize - sizeof(WideLane));
  }
  Mask = Others;
  return !__builtin_reduce_or(Differences);
}

/// Whether the slots hold what their metadata says.
static bool areIntact(Span &Owner, size_t Index, uint64_t Others) {
  const size_t SlotSize = Owner.SlotSize;
  bool Intact = SlotSize > LargestTinySlot || withWideLanes([&] {
                  return haveIntactPoison({&Owner, Index}, Others);
                });
  for (; Others; Others &= Others - 1) {
    Slot Each{&Owner, Index + __builtin_ctzll(Others)};
    Status Now = Each.meta().load();
    Intact &= SlotSize <= LargestTinySlot && Now.State == LiveSlot &&
                      !Now.AlignmentLog
                  ? hasIntactTinyPads(Each.begin(), SlotSize, Now.Size)
                  : isIntact(Each, Now);
  }
  return Intact;
}

/// Blames damage in a run of pad bytes on the blocks nearest to it.
static void verifyGap(uintptr_t Begin, uintptr_t End, const Block *Before,
                      const Block *After, const Occasion &When) {
  if (holdsOnly(Begin, End, PadByte))
    return;
  Block Earlier;
  Block Later;
  if (!Before && findBlockBefore(Begin, Earlier)) {
    Before = &Earlier;
    // An overflow that ran all the way here is seen from where it started.
    if (Begin - Earlier.end() <= LargestSlotted / 4)
      Begin = max(Earlier.end(), spanAt(Begin)->Base);
  }
  if (!After && findBlockAfter(End, Later))
    After = &Later;
  verifyPad(Begin, End, Before, After, When);
}

/// Where the pad that is checked with a slot starts.
static uintptr_t frontOf(Slot Where) {
  return Where.Index ? Where.begin() - MinPadBytes : Where.Owner->Base;
}

void verifyPads(Slot Where, Status Now, const Occasion &When) {
  Block Subject = Where.block(Now);
  verifyGap(frontOf(Where), Subject.Address, nullptr, &Subject, When);
  verifyGap(Subject.end(), Where.end(), &Subject, nullptr, When);
}

void verifySlot(Slot Where, const Occasion &When) {
  Status Now = Where.meta().load();
  uint64_t Serial = Where.serial(Now);
  if (isIntact(Where, Now) &&
      (Where.Index || holdsOnly(frontOf(Where), Where.begin(), PadByte)))
    return;
  // The bytes say nothing if the slot changed hands while they were read.
  __atomic_thread_fence(__ATOMIC_ACQUIRE);
  Status Later = Where.meta().load();
  if (Later.State != Now.State || Where.serial(Later) != Serial)
    return;
  if (Now.State == UnusedSlot) {
    // Inherited poison is no damage.
    for (uintptr_t At = Where.begin(); At < Where.begin() + Now.Size; ++At)
      if (*pointerTo(At) == DeadByte)
        *pointerTo(At) = PadByte;
    verifyGap(frontOf(Where), Where.end(), nullptr, nullptr, When);
    return;
  }
  Block Subject = Where.block(Now);
  if (!Subject.Live) {
    if ((Now.Flags & CountedBlock) && RefObservers.RestorePoison)
      RefObservers.RestorePoison(Subject.Address, Subject.Size);
    verifyFill(Subject.Address, Subject.end(), Subject, When);
  }
  verifyPads(Where, Now, When);
}

void verifySlots(Span &Owner, size_t Index, uint64_t Mask,
                 const Occasion &When) {
  if (!areIntact(Owner, Index, Mask))
    for (; Mask; Mask &= Mask - 1)
      verifySlot({&Owner, Index + __builtin_ctzll(Mask)}, When);
}

void verifySpan(Span &Owner, const Occasion &When) {
  if (findOtherByte(Owner.Base, Owner.First, PadByte) != Owner.First)
    verifySlot({&Owner, 0}, When);
  for (size_t I = 0; I < Owner.SlotCount; I += 64)
    verifySlots(Owner, I, maskFrom(Owner, I), When);
}

void padInherited(Span &Fresh) {
  const size_t Capacity = capacityOf(Fresh.SlotSize);
  uintptr_t PadBegin = Fresh.Base;
  for (Slot Each{&Fresh, 0}; Each.Index < Fresh.SlotCount; ++Each.Index) {
    Each.meta().store({.Size = Capacity});
    fillBytes(PadBegin, Each.begin() - PadBegin, PadByte);
    PadBegin = Each.begin() + Capacity;
  }
  fillBytes(PadBegin, Fresh.Base + Fresh.Bytes - PadBegin, PadByte);
}

void refillSlot(Slot Where) {
  Status Now = Where.meta().load();
  fillBytes(Where.begin(), Where.Owner->SlotSize, PadByte);
  fillBytes(Where.blockBegin(Now), Now.Size, DeadByte);
}

} // namespace deadbyte
