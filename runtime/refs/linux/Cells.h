// The directory as a sparse shadow of memory. Each granule with a counted
// object in it has a leaf of cells, one word each. A cell covers 64 bytes, or
// as few as it takes for no two objects to share one, so an object costs about
// four bytes.
#ifndef DEADBYTE_RUNTIME_REFS_LINUX_CELLS_H
#define DEADBYTE_RUNTIME_REFS_LINUX_CELLS_H

#include "runtime/platform/GranuleMap.h"
#include "runtime/refs/Directory.h"
#include "runtime/refs/Trails.h"

namespace deadbyte::refs {

/// The address of the cells, plus the logarithm of the bytes that each covers.
struct Leaf {
  uintptr_t Bits;

  unsigned shift() const { return Bits % 16; }
  uint32_t *cellOf(uintptr_t Key) const {
    return pointerTo<uint32_t>(Bits - shift()) + ((Key % Granule) >> shift());
  }
};

inline constinit GranuleMap<uintptr_t> Leaves;

/// A pointer's tag is no part of its key.
DEADBYTE_INLINE Leaf leafOf(uintptr_t Key) {
  return {Leaves.at(Key % AddressLimit)};
}

DEADBYTE_INLINE Entry entryIn(uint32_t Word) {
  return __builtin_bit_cast(Entry, Word);
}
DEADBYTE_INLINE uint32_t wordOf(Entry Value) {
  return __builtin_bit_cast(uint32_t, Value);
}
constexpr uintptr_t KeyLowMask = (1U << Entry::KeyBits) - 1;

/// The key of the entry in the cell that covers Address.
DEADBYTE_INLINE uintptr_t keyIn(uintptr_t Address, Entry Found) {
  return (Address & ~KeyLowMask) | Found.KeyLow;
}

/// Stores New if the cell still holds Old.
DEADBYTE_INLINE bool replaceCell(uint32_t *Cell, Entry Old, Entry New) {
  uint32_t Expected = wordOf(Old);
  if (!isSingleThreaded())
    return __atomic_compare_exchange_n(Cell, &Expected, wordOf(New), false,
                                       __ATOMIC_ACQ_REL, __ATOMIC_RELAXED);
  storeRelaxed(*Cell, wordOf(New));
  return true;
}
DEADBYTE_INLINE bool tryLockCell(uint32_t *Cell, Entry Old) {
  Entry New = Old;
  New.IsLocked = true;
  return !Old.IsLocked && replaceCell(Cell, Old, New);
}

/// The usual append, to an entry that no other thread can change meanwhile.
DEADBYTE_INLINE bool tryAppend(uint32_t &Cell, Entry Now, bool Drains,
                               Step Made) {
  if (Now.IsLog) {
    if (!Logs[Now.Id].tryAppend(Made)) [[unlikely]]
      return false;
    if (!Drains)
      return true;
    // A signal handler's event may have moved the log.
    Now = entryIn(loadRelaxed(Cell));
  } else if (Now.Id = followTrail(Now.Id, Made); !Now.Id) [[unlikely]] {
    return false;
  }
  Now.IsDrained = Drains;
  storeRelaxed(Cell, wordOf(Now));
  return true;
}

/// Adds a step to the live object at Key, whose cell was lately Cell.
void appendToEntry(uintptr_t Key, uint32_t &Cell, bool Drains, Step Made);

/// Takes the log away from the entry at Key, if that is dead and still has it.
/// An entry that is held keeps it.
bool detachDeadLog(uintptr_t Key, uint32_t Id);
void prefetchEntry(uintptr_t Key);

/// Guards the making of leaves. It is taken before any cell.
extern constinit Mutex LeafLock;
/// For a forked child, which lacks the threads that held them.
void unlockAllCells();

} // namespace deadbyte::refs

#endif
