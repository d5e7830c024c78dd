// The record of one block of a program's own allocator, and the store that
// finds records by address. Linux has a side map; a small target can keep an
// array. Changes need PoolLock. Look-ups take no lock, and without it they may
// see an entry that is being changed, so a fault is confirmed under the lock.
#ifndef DEADBYTE_RUNTIME_POOL_ENTRY_H
#define DEADBYTE_RUNTIME_POOL_ENTRY_H

#include "runtime/block/Block.h"

namespace deadbyte::pool {

struct Pool;

enum class Life : unsigned char {
  /// The record is unused.
  Gone,
  Live,
  /// Freed and full of poison, but its allocator has not been told.
  Held,
  /// Its allocator has it back, and the poison is only a hint.
  Poisoned,
  /// Its allocator has it back, with bytes that must not change.
  Released,
};

enum class Ending : unsigned char { Free, Reset, Destroy };

/// Larger blocks are left alone.
constexpr size_t LargestBlock = IsHosted ? INT32_MAX : (16 * MiB) - 1;
constexpr size_t LargestPad = 4095;

/// These share a byte with the BlockFlags.
enum EntryFlag : unsigned char {
  OnStack = 0x20,
  /// Its allocator has told the program that it is larger.
  Stretched = 0x40,
  /// Something else has had its way with the block's memory, so its pads mean
  /// nothing, and we neither read nor write it.
  Untouchable = 0x80,
  EntryFlags = OnStack | Stretched | Untouchable,
};

struct Entry {
  uintptr_t Address = 0;
  Pool *Owner = nullptr;
  uintptr_t Serial = 0;
#ifdef __linux__
  uint32_t Size = 0;
  Site Allocated = 0;
  Site Freed = 0;
  uint16_t Tail : 12 = 0;
  /// 0 if the allocation stated none, else see codeOfAlignment.
  uint16_t Alignment : 4 = 0;
  /// Other threads may set one without the lock.
  unsigned char Flags = 0;
#else
  // The same, packed to leave room for two fields of the store's own.
  uint32_t Size : 24 = 0;
  unsigned char Flags = 0;
  Site Allocated : SiteBits = 0;
  Site Freed : SiteBits = 0;
  uint32_t Tail : 12 = 0;
  uint16_t Sorted = 0;
  bool IsInner : 1 = false;
  unsigned char Alignment : 7 = 0;
#endif
  Life State : 3 = Life::Gone;
  Ending FreedBy : 2 = Ending::Free;
  /// 0, or the front pad has 8 << FrontLog bytes.
  unsigned char FrontLog : 3 = 0;

  size_t front() const { return FrontLog ? size_t{8} << FrontLog : 0; }
  uintptr_t end() const { return Address + Size; }
  /// The extent is what the allocator handed out: the block and its pads.
  uintptr_t extentBegin() const { return Address - front(); }
  uintptr_t extentEnd() const { return end() + Tail; }
  size_t extentSize() const { return front() + Size + Tail; }
  void flag(unsigned char Flag) {
    if constexpr (IsHosted)
      __atomic_fetch_or(&Flags, Flag, __ATOMIC_RELAXED);
    else
      Flags |= Flag;
  }
  bool is(uintptr_t Wanted) const {
    return State != Life::Gone && Serial == Wanted;
  }
};

constexpr unsigned codeOfAlignment(size_t Alignment) {
  return Alignment ? min(floorLog2(Alignment) + 1, 15U) : 0;
}

// Two extents either do not overlap, or one lies inside a live block. An entry
// stays at one address, and can still be read after it has been removed.

/// Host is the innermost entry around Wanted, or null. Returns null when the
/// store has no room, or pools are nested too deeply.
Entry *addEntry(const Entry &Wanted, const Entry *Host);
/// Makes a freed entry stand for a new block of the same pool and extent.
void renewEntry(Entry &Old, const Entry &Wanted);
void removeEntry(Entry &Unwanted);
void moveEntry(Entry &Moved, Pool &To);

/// The innermost entry whose extent contains Address.
Entry *findEntry(uintptr_t Address);
/// Visits the entries that overlap a range, inner ones before those around
/// them, until Visit returns true. It may remove the one that it is given.
Entry *searchEntries(uintptr_t Begin, uintptr_t End,
                     FunctionRef<bool(Entry &)> Visit);
/// The same, for the entries that lie inside Host.
void forEachEntryIn(const Entry &Host, FunctionRef<void(Entry &)> Visit);

/// Visits at least those of a pool's entries that are live or held, in time
/// that does not depend on other pools. Visit may remove any entry.
void forEachEntryOf(Pool &Owner, FunctionRef<void(Entry &)> Visit);
/// None of the pool's entries so far needs to be visited again.
void unlistEntriesOf(Pool &Owner);

/// Notes what a block's first Count bytes hold, if the store has room for that.
void rememberBytes(Entry &Subject, size_t Count);
/// False if that was not done, or if those bytes have changed since.
bool hasRememberedBytes(const Entry &Subject, size_t Count);

} // namespace deadbyte::pool

#endif
