// The shared store of slots, and their quarantine. Threads take and return
// slots in batches, so they seldom need the lock.
#ifndef DEADBYTE_RUNTIME_HEAP_SLOTS_H
#define DEADBYTE_RUNTIME_HEAP_SLOTS_H

#include "runtime/heap/Span.h"

namespace deadbyte {

/// Up to 64 slots of one span, which a thread may hand out.
struct Reservation {
  uint64_t Mask;
  /// The slot and the metadata for the lowest bit of the mask.
  uintptr_t Begin;
  Meta *Metas;
  uint32_t SlotSize;
  /// How far an earlier block's poison may reach into each slot.
  uint32_t Soiled;
};

/// Reserves slots whose poison has been verified, and at most Limit of them.
/// Fails when there is no memory.
bool reserveSlots(unsigned Class, unsigned Limit, Reservation &Into);

/// Freed slots among 16 neighbours, in one word.
struct FreedGroup {
  static constexpr unsigned Slots = 16;
  static FreedGroup of(Slot Freed) {
    uint64_t Key = Freed.Owner->Base + (Freed.Index / Slots);
    return {(Key << Slots) | (uint64_t{1} << (Freed.Index % Slots))};
  }
  /// The span's base plus the number of the group.
  uint64_t key() const { return Word >> Slots; }
  uint16_t mask() const { return Word; }
  bool tryToJoin(FreedGroup Other) {
    if ((Word ^ Other.Word) >> Slots)
      return false;
    Word |= Other.Word;
    return true;
  }

  uint64_t Word;
};

/// Puts poisoned slots at the young end of the quarantine, and makes the oldest
/// ones available again once the rest fill it. Bytes is what they count for.
void quarantineSlots(const FreedGroup *Groups, size_t Count, size_t Bytes);

/// Empties the quarantine and unmaps what it can, for want of memory.
void drainSlots();

} // namespace deadbyte

#endif
