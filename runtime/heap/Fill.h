// Writes and verifies the fill bytes of slots. The inline functions are for
// tiny slots whose block starts at the slot's start.
#ifndef DEADBYTE_RUNTIME_HEAP_FILL_H
#define DEADBYTE_RUNTIME_HEAP_FILL_H

#include "runtime/base/Bytes.h"
#include "runtime/block/Verify.h"
#include "runtime/heap/Span.h"

namespace deadbyte {

/// A run of one byte and then a run of another. Read from the right offset, it
/// is the image of a block of any tiny size, followed by its pad.
struct SlidingImage {
  constexpr SlidingImage(unsigned char Inside, unsigned char Outside) {
    for (size_t I = 0; I < sizeof(Bytes); ++I)
      Bytes[I] = I < LargestTinySlot ? Inside : Outside;
  }
  uintptr_t forSize(size_t Size) const {
    return addressOf(Bytes) + LargestTinySlot - Size;
  }

  alignas(64) unsigned char Bytes[2 * LargestTinySlot] = {};
};

inline constexpr SlidingImage FreshImage(FreshByte, PadByte);
inline constexpr SlidingImage ZeroImage(0, PadByte);
inline constexpr SlidingImage DeadImage(DeadByte, PadByte);
inline constexpr SlidingImage PadMask(0, 0xFF);

/// Calls Visit with the offset of each lane from 0 to Last, some maybe twice.
template <typename Visitor>
DEADBYTE_INLINE void forEachLane(size_t Last, Visitor Visit) {
  constexpr size_t Step = sizeof(Lane);
  size_t First = 0;
#pragma nounroll
  for (; Last - First >= 4 * Step; First += 4 * Step)
    for (size_t I = 0; I < 4; ++I)
      Visit(First + (I * Step));
  // One to four lanes are left, and no branch has to guess how many.
  size_t Inner = ((Last - First) / 2) & Step;
  Visit(First);
  Visit(First + Inner);
  Visit(Last - Inner);
  Visit(Last);
}

/// Never writes a slot's last lane, which the next slot's free may be reading.
DEADBYTE_INLINE void fillTiny(uintptr_t Begin, size_t SlotSize, size_t Size,
                              const SlidingImage &Image) {
  uintptr_t Source = Image.forSize(Size);
  forEachLane(SlotSize - (2 * sizeof(Lane)),
              [&](size_t At) { storeLane(Begin + At, loadLane(Source + At)); });
}

/// Checks the pad after a block and the lane before it.
DEADBYTE_INLINE bool hasIntactTinyPads(uintptr_t Begin, size_t SlotSize,
                                       size_t Size) {
  auto DamageAt = [&](size_t At) {
    return loadLane(Begin + At) ^ laneOf(PadByte);
  };
  constexpr size_t Step = sizeof(Lane);
  size_t First = roundDown(Size, Step);
  size_t Last = SlotSize - Step;
  Lane Damage = (DamageAt(First) & loadLane(PadMask.forSize(Size % Step))) |
                DamageAt(-Step) | DamageAt(min(First + Step, Last)) |
                DamageAt(Last);
#pragma nounroll
  for (size_t At = First + (2 * Step); At < Last; At += Step)
    Damage |= DamageAt(At);
  return isZero(Damage);
}

/// Checks the pads around a block that is being freed, and reports damage.
void verifyPads(Slot Where, Status Now, const Occasion &When);

constexpr Occasion AtEviction{"at eviction"};

/// Verifies the slots from Index on that are set in Mask.
void verifySlots(Span &Owner, size_t Index, uint64_t Mask,
                 const Occasion &When);
void verifySpan(Span &Owner, const Occasion &When);

/// Checks a slot's pads and any poison, and reports damage. Another thread may
/// be allocating or freeing the slot.
void verifySlot(Slot Where, const Occasion &When);

/// Writes the poison and pads that a dead or unused slot should hold.
void refillSlot(Slot Where);

} // namespace deadbyte

#endif
