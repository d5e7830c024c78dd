// The store of pool/Entry.h: pages of slots. The Sorted field of the Nth slot
// names the slot of the Nth entry by address, so the index takes no memory of
// its own. An entry sorts before those inside it.
#include "runtime/baremetal/Store.h"
#include "runtime/base/Bytes.h"

namespace deadbyte::pool {

static_assert(sizeof(Entry) == 24);

static constexpr size_t PageSlots = 32;
static constexpr size_t MostSlots = UINT16_MAX + 1;
static Entry **Pages;
static size_t Slots;
static size_t Count;
/// No slot before this one is free.
static size_t FirstFree;

static __attribute__((noinline)) Entry &slotAt(size_t Index) {
  return Pages[Index / PageSlots][Index % PageSlots];
}

static Entry &entryOfRank(size_t Rank) { return slotAt(slotAt(Rank).Sorted); }

/// Gives a rank to a slot, and returns the slot that had it.
static size_t rerank(size_t Rank, size_t Slot) {
  Entry &Place = slotAt(Rank);
  const size_t Old = Place.Sorted;
  Place.Sorted = Slot;
  return Old;
}

/// How many entries begin at or before Address.
static size_t countUpTo(uintptr_t Address) {
  size_t Low = 0;
  for (size_t High = Count; Low < High;) {
    size_t Middle = (Low + High) / 2;
    if (entryOfRank(Middle).extentBegin() <= Address)
      Low = Middle + 1;
    else
      High = Middle;
  }
  return Low;
}

/// Moves the list of pages to new memory, with room for one more.
static bool movePages() {
  const size_t Bytes = Slots / PageSlots * sizeof(*Pages);
  void *Moved = tryAllocateInternal(Bytes + sizeof(*Pages));
  if (!Moved)
    return false;
  copyBytes(Moved, static_cast<void *>(Pages), Bytes);
  freeInternal(static_cast<void *>(Pages), 0);
  Pages = static_cast<Entry **>(Moved);
  return true;
}

static bool addPage() {
  if (!movePages())
    return false;
  size_t Used = Slots / PageSlots;
  Pages[Used] =
      static_cast<Entry *>(tryAllocateInternal(PageSlots * sizeof(Entry)));
  Slots += Pages[Used] ? PageSlots : 0;
  return Pages[Used];
}

Entry *addEntry(const Entry &Wanted, const Entry *Host) {
  if (!bare::reserveEntry())
    return nullptr;
  Entry *Added = nullptr;
  while ((Added = &slotAt(FirstFree))->State != Life::Gone)
    ++FirstFree;
  const uint16_t Sorted = Added->Sorted;
  copyBytes(Added, &Wanted, sizeof(Entry));
  Added->Sorted = Sorted;
  if (Host)
    Added->IsInner = true;
  const uintptr_t Begin = Added->extentBegin();
  bare::LowestEntry = min(bare::LowestEntry, Begin);
  bare::HighestEntry = max(bare::HighestEntry, Added->extentEnd());
  size_t Rank = countUpTo(Begin);
  ++Count;
  for (size_t Slot = FirstFree; Rank < Count; ++Rank)
    Slot = rerank(Rank, Slot);
  return Added;
}

void removeEntry(Entry &Unwanted) {
  // The entries above it each move down a rank.
  size_t Rank = Count--;
  size_t Slot = 0;
  do
    Slot = rerank(--Rank, Slot);
  while (&slotAt(Slot) != &Unwanted);
  FirstFree = min(FirstFree, Slot);
  Unwanted.State = Life::Gone;
}

void moveEntry(Entry &Moved, Pool &To) { Moved.Owner = &To; }

DEADBYTE_OUTLINE_IF_BARE EntrySearch::EntrySearch(uintptr_t Begin,
                                                  uintptr_t End)
    : Begin(Begin), Rank(Begin < End ? countUpTo(End - 1) : 0) {}

Entry *EntrySearch::next() {
  while ((Rank = min(Rank, Count))) {
    Entry &Each = entryOfRank(--Rank);
    if (!Each.IsInner && Each.extentBegin() <= Begin)
      Rank = 0;
    if (Each.extentEnd() > Begin)
      return &Each;
  }
  return nullptr;
}

Entry *findEntry(uintptr_t Address) {
  return EntrySearch(Address, Address + 1).next();
}

void rememberBytes(Entry & /*Subject*/, size_t /*Count*/) {}
bool hasRememberedBytes(const Entry & /*Subject*/, size_t /*Count*/) {
  return false;
}

} // namespace deadbyte::pool

namespace deadbyte {

bool bare::reserveEntry() {
  using namespace pool;
  return Count < Slots || (Slots < MostSlots && addPage());
}

bool bare::trimStore() {
  using namespace pool;
  size_t Needed = Slots;
  while (Needed && slotAt(Needed - 1).State == Life::Gone)
    --Needed;
  // One free slot stays, for the allocation that is being retried.
  if (Slots - Needed <= PageSlots)
    return false;
  Slots -= PageSlots;
  freeInternal(Pages[Slots / PageSlots], 0);
  movePages();
  return true;
}

} // namespace deadbyte
