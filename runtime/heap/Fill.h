// Writes and verifies the fill bytes of slots. The inline functions are for
// tiny slots whose block starts at the slot's start.
#ifndef DEADBYTE_RUNTIME_HEAP_FILL_H
#define DEADBYTE_RUNTIME_HEAP_FILL_H

#include "runtime/base/Bytes.h"
#include "runtime/block/Verify.h"
#include "runtime/heap/Span.h"

namespace deadbyte {

/// A run of one byte and then a run of pad bytes. Read from the right offset,
/// it is the image of a block of up to Longest bytes, followed by its pad.
template <size_t Longest> struct SlidingImage {
  explicit constexpr SlidingImage(unsigned char Inside) {
    for (size_t I = 0; I < sizeof(Bytes); ++I)
      Bytes[I] = I < Longest ? Inside : PadByte;
  }
  uintptr_t forSize(size_t Size) const {
    return addressOf(Bytes) + Longest - Size;
  }

  alignas(2 * sizeof(Lane)) unsigned char Bytes[2 * Longest] = {};
};

/// Fills a block, and the rest of its last lane with pad bytes. Returns the
/// offset of the next lane.
template <unsigned char Value>
DEADBYTE_INLINE size_t fillTiny(uintptr_t Begin, size_t Size) {
  constexpr size_t Step = sizeof(Lane);
  static constexpr SlidingImage<Step> Edge(Value);
  const Lane Whole = loadLane(Edge.forSize(Step));
  const size_t Last = roundDown(Size - (Size != 0), Step);
  uintptr_t At = Begin;
#pragma nounroll
  for (size_t Strides = Last / (4 * Step); Strides; --Strides)
    for (size_t I = 0; I < 4; ++I, At += Step)
      storeLane(At, Whole);
  // Up to three whole lanes are left, and no branch has to guess how many.
  const size_t Inner = (Last / 2) & Step;
  for (size_t I = 0; I < 3; ++I)
    storeLane(At + (I * Inner), Whole);
  storeLane(Begin + Last, loadLane(Edge.forSize(Size - Last)));
  return Last + Step;
}

/// Checks the pad after a block and the lane before it.
DEADBYTE_INLINE bool hasIntactTinyPads(uintptr_t Begin, size_t SlotSize,
                                       size_t Size) {
  auto DamageAt = [&](size_t At) {
    return loadLane(Begin + At) ^ laneOf(PadByte);
  };
  constexpr size_t Step = sizeof(Lane);
  const size_t Last = SlotSize - Step;
  Lane Damage = DamageAt(-Step) | DamageAt(Size) | DamageAt(Last);
#pragma nounroll
  for (size_t At = Size + Step; At < Last; At += Step)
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

/// Prepares a new span in memory that holds the poison of others. It leaves
/// that where the first blocks will overwrite it anyway.
void padInherited(Span &Fresh);

/// Writes the poison and pads that a dead or unused slot should hold.
void refillSlot(Slot Where);

} // namespace deadbyte

#endif
