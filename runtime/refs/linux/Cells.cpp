#include "runtime/refs/linux/Cells.h"
#include "runtime/platform/Linux.h"
#include "runtime/refs/Events.h"

namespace deadbyte::refs {

constinit Mutex LeafLock;

static void waitForCell(unsigned Tries) {
  if (Tries > 100)
    systemCall(SYS_sched_yield);
}

/// Gives Key's region a leaf whose cells cover no more than 1 << Shift bytes.
/// The cells of the old one stay locked, which sends their users to the new.
static DEADBYTE_COLD void refineLeaf(uintptr_t Key, unsigned Shift) {
  Locked Hold(LeafLock);
  Leaf Old = leafOf(Key);
  if (Old.Bits && Old.shift() <= Shift)
    return;
  Leaf New{addressOf(allocateZeroed<uint32_t>(Granule >> Shift)) + Shift};
  for (uintptr_t At = 0; Old.Bits && At < Granule;
       At += size_t{1} << Old.shift()) {
    Entry Moved;
    for (unsigned Tries = 0;; waitForCell(++Tries)) {
      Moved = entryIn(loadAcquire(*Old.cellOf(At)));
      if (tryLockCell(Old.cellOf(At), Moved))
        break;
    }
    if (Moved)
      *New.cellOf(keyIn(At, Moved)) = wordOf(Moved);
  }
  if (!Leaves.set(Key % AddressLimit, New.Bits))
    runOutOfInternalMemory();
}

/// Whether a dead object's memory has since been put to another use.
static bool isStale(uintptr_t Key, Entry Found) {
  Block Owner;
  return Found.IsDead &&
         !(findBlock(Key, Owner) && (Owner.Flags & CountedBlock));
}

HeldEntry::HeldEntry(uintptr_t Key, size_t Spacing) : Key(Key) {
  for (unsigned Tries = 0;; waitForCell(++Tries)) {
    Leaf Cells = leafOf(Key);
    if (!Cells.Bits) [[unlikely]] {
      refineLeaf(Key, min(floorLog2(Spacing), Entry::KeyBits));
      continue;
    }
    Word = Cells.cellOf(Key);
    Now = entryIn(loadAcquire(*Word));
    uintptr_t Other = Now ? keyIn(Key, Now) : Key;
    if (Other != Key && !isStale(Other, Now)) [[unlikely]] {
      refineLeaf(Key, floorLog2(Other ^ Key));
      continue;
    }
    if (!tryLockCell(Word, Now))
      continue;
    if (Other != Key)
      clear();
    return;
  }
}

HeldEntry::~HeldEntry() {
  Now.KeyLow = Key & KeyLowMask;
  storeRelease(*Word, Now ? wordOf(Now) : 0);
}

static __attribute__((noinline)) void appendSlowly(uintptr_t Key, bool Drains,
                                                   Step Made) {
  Busy Guard;
  HeldEntry Held(Key);
  if (!Held.Now || Held.Now.IsDead)
    return;
  Held.append(Made);
  Held.Now.IsDrained |= Drains;
}

/// Whether an entry takes steps on the fast path, whatever its key.
static DEADBYTE_INLINE bool isOpen(Entry Now) {
  return !Now.IsDead && !Now.IsDrained && Now.Id;
}

/// Ends by unlocking the cell.
static __attribute__((noinline)) void appendToLocked(uint32_t &Cell, Entry Now,
                                                     bool Drains, Step Made) {
  History Own = Now.history();
  append(Own, Made);
  Now.setHistory(Own);
  Now.IsDrained = Drains;
  storeRelease(Cell, wordOf(Now));
  Busy::set(false);
}

void appendToEntry(uintptr_t Key, uint32_t &Cell, bool Drains, Step Made) {
  if (isInterrupting()) [[unlikely]]
    return;
  Busy::set(true);
  Entry Old = entryIn(loadAcquire(Cell));
  if (!isOpen(Old) || !tryLockCell(&Cell, Old)) [[unlikely]] {
    appendSlowly(Key, Drains, Made);
    return;
  }
  uint32_t New = wordOf(Old);
  // A single thread has tried that already.
  if (isSingleThreaded() || !tryAppend(New, Old, Drains, Made)) {
    appendToLocked(Cell, Old, Drains, Made);
    return;
  }
  storeRelease(Cell, New);
  Busy::set(false);
}

bool detachDeadLog(uintptr_t Key, uint32_t Id) {
  uint32_t *Cell = leafOf(Key).cellOf(Key);
  Entry Old = entryIn(loadAcquire(*Cell));
  Entry New = Old;
  New.Id = 0;
  return Old.IsDead && Old.IsLog && !Old.IsLocked && Old.Id == Id &&
         replaceCell(Cell, Old, New);
}

void prefetchEntry(uintptr_t Key) {
  if (Leaf Cells = leafOf(Key); Cells.Bits)
    __builtin_prefetch(Cells.cellOf(Key));
}

Entry findEntry(uintptr_t Key) {
  Leaf Cells = leafOf(Key);
  Entry Found = Cells.Bits ? entryIn(loadAcquire(*Cells.cellOf(Key))) : Entry{};
  return Found.KeyLow == (Key & KeyLowMask) ? Found : Entry{};
}

/// Calls Visit(Address, Cell) with each cell that covers part of [Begin, End).
template <typename Visitor>
static DEADBYTE_INLINE void forEachCell(uintptr_t Begin, uintptr_t End,
                                        Visitor Visit) {
  End = min(End, AddressLimit);
  for (uintptr_t At = Begin; At < End;) {
    Leaf Cells = leafOf(At);
    if (!Cells.Bits) {
      At = Leaves.nextAfter(At);
      continue;
    }
    uintptr_t Stop = min(End, roundUp(At + 1, Granule));
    size_t CellBytes = size_t{1} << Cells.shift();
    for (At = roundDown(At, CellBytes); At < Stop; At += CellBytes)
      Visit(At, *Cells.cellOf(At));
  }
}

void forEachEntry(uintptr_t Begin, uintptr_t End,
                  FunctionRef<void(uintptr_t, Entry)> Visit) {
  forEachCell(Begin, End, [&](uintptr_t At, const uint32_t &Cell) {
    Entry Found = entryIn(loadAcquire(Cell));
    if (Found && keyIn(At, Found) - Begin < End - Begin)
      Visit(keyIn(At, Found), Found);
  });
}

void unlockAllCells() {
  forEachCell(0, UINTPTR_MAX, [](uintptr_t, uint32_t &Cell) {
    if (Entry Found = entryIn(Cell); Found.IsLocked) {
      Found.IsLocked = false;
      Cell = wordOf(Found);
    }
  });
}

} // namespace deadbyte::refs
