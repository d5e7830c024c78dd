// The record of one block of a program's own allocator, and the store that
// finds records by address. Linux has a side map; a small target can keep an
// array. Changes need a lock. Look-ups take none, and without one they may
// see an entry that is being changed, so a fault is confirmed under the lock.
#ifndef DEADBYTE_RUNTIME_POOL_ENTRY_H
#define DEADBYTE_RUNTIME_POOL_ENTRY_H

#include "runtime/block/Block.h"

/// For the steps of an allocation or a free, which are inlined across files,
/// and for those that must stay out of their way. Firmware is built for size
/// alone.
#ifdef __linux__
#define DEADBYTE_HOT __attribute__((always_inline))
#define DEADBYTE_APART __attribute__((noinline))
#else
#define DEADBYTE_HOT
#define DEADBYTE_APART
#endif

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
constexpr size_t LargestPad = IsHosted ? 4095 : 1023;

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

/// A front pad has 8 << Log bytes, and 0 stands for none.
constexpr size_t bytesOfFront(unsigned Log) {
  return (size_t{8} << Log) & ~size_t{8};
}

struct Entry {
  uintptr_t Address = 0;
  Pool *Owner = nullptr;
  uintptr_t Serial = 0;
  Life State = Life::Gone;
  /// Other threads may set one without the lock.
  unsigned char Flags = 0;
#ifdef __linux__
  uint16_t Tail = 0;
  uint32_t Size = 0;
  Site Allocated = 0;
  Site Freed = 0;
  Ending FreedBy = Ending::Free;
  /// 0 if the allocation stated none, else see codeOfAlignment.
  unsigned char Alignment = 0;
  /// See bytesOfFront.
  unsigned char FrontLog = 0;
#else
  // The same, packed to leave room for two fields of the store's own. What is
  // read most ends a word, where one short instruction gets it.
  uint16_t Sorted = 0;
  Ending FreedBy : 2 = Ending::Free;
  uint32_t Allocated : SiteBits = 0;
  uint32_t Freed : SiteBits = 0;
  uint32_t Tail : 10 = 0;
  uint32_t IsInner : 1 = false;
  uint32_t Alignment : 4 = 0;
  uint32_t FrontLog : 3 = 0;
  uint32_t Size : 24 = 0;
#endif

  size_t front() const { return bytesOfFront(FrontLog); }
  uintptr_t end() const { return Address + Size; }
  /// The extent is what the allocator handed out: the block and its pads.
  DEADBYTE_OUTLINE_IF_BARE uintptr_t extentBegin() const {
    return Address - front();
  }
  DEADBYTE_OUTLINE_IF_BARE uintptr_t extentEnd() const { return end() + Tail; }
  DEADBYTE_OUTLINE_IF_BARE size_t extentSize() const {
    return extentEnd() - extentBegin();
  }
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

/// Any thread may call this for the same variable at once.
template <typename T> DEADBYTE_INLINE void raiseTo(T &Variable, T Least) {
  if (loadRelaxed(Variable) >= Least) [[likely]]
    return;
  if constexpr (IsHosted)
    __atomic_fetch_max(&Variable, Least, __ATOMIC_RELAXED);
  else
    Variable = Least;
}

constexpr unsigned codeOfAlignment(size_t Alignment) {
  return Alignment ? min(floorLog2(Alignment) + 1, 15U) : 0;
}

// Two extents either do not overlap, or one lies inside a live block. An entry
// stays at one address, and can still be read after it has been removed.

/// Host is the innermost entry around Wanted, or null. Returns null when the
/// store has no room, or pools are nested too deeply.
Entry *addEntry(const Entry &Wanted, const Entry *Host);
void removeEntry(Entry &Unwanted);
void moveEntry(Entry &Moved, Pool &To);

/// The innermost entry whose extent contains Address.
Entry *findEntry(uintptr_t Address);

#ifdef __linux__
/// Visits the entries that overlap a range, inner ones before those around
/// them, until Visit returns true. It may remove the one that it is given.
Entry *searchEntries(uintptr_t Begin, uintptr_t End,
                     FunctionRef<bool(Entry &)> Visit);
/// The same, for the entries that lie inside Host.
void forEachEntryIn(const Entry &Host, FunctionRef<void(Entry &)> Visit);

/// Visits at least those of a pool's entries that are live or held, in time
/// that does not depend on other pools. Visit may remove any entry.
void forEachEntryOf(Pool &Owner, FunctionRef<void(Entry &)> Visit);
/// The same, but those that are not live afterwards need not be visited again.
void sweepEntriesOf(Pool &Owner, FunctionRef<void(Entry &)> Visit);
#else
// The same as loops, which take less code than callbacks. Visit may remove the
// entry that it is given and those inside it.

class EntrySearch {
public:
  EntrySearch(uintptr_t Begin, uintptr_t End);
  /// Null after the last.
  Entry *next();

private:
  uintptr_t Begin;
  size_t Rank;
};

DEADBYTE_ALWAYS_INLINE Entry *searchEntries(uintptr_t Begin, uintptr_t End,
                                            auto Visit) {
  EntrySearch Search(Begin, End);
  Entry *Each = nullptr;
  while ((Each = Search.next()) && !Visit(*Each))
    ;
  return Each;
}

DEADBYTE_ALWAYS_INLINE void forEachEntryIn(const Entry &Host, auto Visit) {
  EntrySearch Search(Host.Address, Host.end());
  for (Entry *Each = nullptr; (Each = Search.next()) && Each != &Host;)
    Visit(*Each);
}

DEADBYTE_ALWAYS_INLINE void forEachEntryOf(Pool &Owner, auto Visit) {
  EntrySearch Search(0, UINTPTR_MAX);
  while (Entry *Each = Search.next())
    if (Each->Owner == &Owner)
      Visit(*Each);
}

DEADBYTE_ALWAYS_INLINE void sweepEntriesOf(Pool &Owner, auto Visit) {
  forEachEntryOf(Owner, Visit);
}
#endif

/// Notes what a block's first Count bytes hold, if the store has room for that.
void rememberBytes(Entry &Subject, size_t Count);
/// False if that was not done, or if those bytes have changed since.
bool hasRememberedBytes(const Entry &Subject, size_t Count);

} // namespace deadbyte::pool

#endif
