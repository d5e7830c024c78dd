#include "runtime/heap/Fill.h"
#include "runtime/heap/Lookup.h"

namespace deadbyte {

static bool holdsOnly(uintptr_t Begin, uintptr_t End, unsigned char Value) {
  return findOtherByte(Begin, End, Value) == End;
}

static bool isIntact(Slot Where, Status Now) {
  uintptr_t Begin = Where.blockBegin(Now);
  uintptr_t End = Begin + Where.blockSize(Now);
  return Now.State == BusySlot ||
         (holdsOnly(Where.begin(), Begin, PadByte) &&
          (Now.State == LiveSlot || holdsOnly(Begin, End, DeadByte)) &&
          holdsOnly(End, Where.end(), PadByte));
}

/// Whether the slots hold what their metadata says.
static bool areIntact(Span &Owner, size_t Index, uint64_t Mask) {
  size_t SlotSize = Owner.SlotSize;
  Lane Differences{};
  bool Intact = true;
  const Meta *Metas = Owner.Metas + Index;
  uintptr_t First = Slot{&Owner, Index}.begin();
  uint64_t Others = SlotSize > LargestTinySlot ? Mask : 0;
  for (Mask ^= Others; Mask; Mask &= Mask - 1) {
    size_t Bit = __builtin_ctzll(Mask);
    Status Now = Metas[Bit].load();
    if (Now.State == LiveSlot || Now.AlignmentLog) [[unlikely]] {
      Others |= uint64_t{1} << Bit;
      continue;
    }
    // An unused slot looks like a dead block of no bytes.
    uintptr_t Begin = First + (Bit * SlotSize);
    uintptr_t Image = DeadImage.forSize(Now.Size);
    // The processor's own prefetching stops at the end of each small page.
#pragma nounroll
    for (size_t At = 0; At < SlotSize; At += 4 * sizeof(Lane))
      __builtin_prefetch(pointerTo(Begin + (2 * KiB) + At));
    forEachLane(SlotSize - sizeof(Lane), [&](size_t At) {
      Differences |= *pointerTo<const Lane>(Begin + At) ^ loadLane(Image + At);
    });
  }
  for (; Others; Others &= Others - 1) {
    Slot Each{&Owner, Index + __builtin_ctzll(Others)};
    Status Now = Each.meta().load();
    Intact &= SlotSize <= LargestTinySlot && !Now.AlignmentLog
                  ? hasIntactTinyPads(Each.begin(), SlotSize, Now.Size)
                  : isIntact(Each, Now);
  }
  return Intact && isZero(Differences);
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
    if (Begin - Earlier.end() <= LargestSlot / 4)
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
    verifyGap(frontOf(Where), Where.end(), nullptr, nullptr, When);
    return;
  }
  Block Subject = Where.block(Now);
  if (!Subject.Live)
    verifyFill(Subject.Address, Subject.end(), Subject, When);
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

void refillSlot(Slot Where) {
  Status Now = Where.meta().load();
  fillBytes(Where.begin(), Where.Owner->SlotSize, PadByte);
  fillBytes(Where.blockBegin(Now), Now.Size, DeadByte);
}

} // namespace deadbyte
