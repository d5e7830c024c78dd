#include "runtime/heap/Slots.h"
#include "runtime/heap/Chunks.h"
#include "runtime/heap/Fill.h"
#include "runtime/heap/Limits.h"
#include "runtime/platform/Linux.h"

namespace deadbyte {

namespace {

struct Batch {
  Batch *Next;
  Batch *Previous;
  size_t Bytes;
  size_t Count;

  FreedGroup *groups() { return reinterpret_cast<FreedGroup *>(this + 1); }
  static size_t sizeFor(size_t Count) {
    return sizeof(Batch) + (Count * sizeof(FreedGroup));
  }
};

constinit List<Batch> Quarantine;
size_t QuarantinedBytes;

} // namespace

/// Returns the index of the slot that the mask's lowest bit stands for.
static size_t takeSlots(SlottedSpan &From, unsigned Limit, uint64_t &Mask) {
  size_t Word = 0;
  while (!From.Available[Word])
    ++Word;
  uint64_t Left = Limit < 64 ? From.Available[Word] : 0;
  for (; Left && Limit; --Limit)
    Left &= Left - 1;
  Mask = From.Available[Word] ^ Left;
  From.Available[Word] = Left;
  unsigned Count = __builtin_popcountll(Mask);
  From.Home->Out += Count;
  From.AvailableCount -= Count;
  if (!From.AvailableCount)
    AvailableSpans[From.Class].remove(From);
  return 64 * Word;
}

bool reserveSlots(unsigned Class, unsigned Limit, Reservation &Into) {
  uint64_t Mask = 0;
  ChunkLock.lock();
  while (!AvailableSpans[Class].front() && growClass(Class))
    ;
  SlottedSpan *From = AvailableSpans[Class].front();
  size_t Index = From ? takeSlots(*From, Limit, Mask) : 0;
  bool Reused = From && From->Reused;
  ChunkLock.unlock();
  if (!From)
    return false;
  if (Reused)
    verifySlots(*From, Index, Mask, AtEviction);
  Into = {Mask, Slot{From, Index}.begin(), From->Metas + Index,
          static_cast<uint32_t>(From->SlotSize),
          Reused ? static_cast<uint32_t>(capacityOf(From->SlotSize)) : 0};
  return true;
}

static SlottedSpan &spanOf(FreedGroup Group) {
  return *static_cast<SlottedSpan *>(spanAt(Group.key()));
}

static void evict(FreedGroup Group) {
  SlottedSpan &Owner = spanOf(Group);
  unsigned Count = __builtin_popcount(Group.mask());
  if (!noteEvicted(*Owner.Home, Count))
    return;
  size_t Index = Group.key() % Granule * FreedGroup::Slots;
  Owner.Available[Index / 64] |= uint64_t{Group.mask()} << (Index % 64);
  Owner.Reused = true;
  if (!Owner.AvailableCount)
    AvailableSpans[Owner.Class].pushBack(Owner);
  Owner.AvailableCount += Count;
}

static void evictDownTo(size_t Budget) {
  while (Batch *Oldest = Quarantine.front()) {
    if (QuarantinedBytes - Oldest->Bytes < Budget)
      return;
    Quarantine.remove(*Oldest);
    QuarantinedBytes -= Oldest->Bytes;
    for (size_t I = 0; I < Oldest->Count; ++I)
      evict(Oldest->groups()[I]);
    freeInternal(Oldest, Batch::sizeFor(Oldest->Count));
  }
}

void quarantineSlots(const FreedGroup *Groups, size_t Count, size_t Bytes) {
  auto *Added = static_cast<Batch *>(tryAllocateArchive(Batch::sizeFor(Count)));
  ChunkLock.lock();
  for (size_t I = 0; I < Count; ++I) {
    noteQuarantined(*spanOf(Groups[I]).Home,
                    __builtin_popcount(Groups[I].mask()));
    if (Added)
      Added->groups()[I] = Groups[I];
    else
      evict(Groups[I]);
  }
  if (Added) {
    Added->Bytes = Bytes;
    Added->Count = Count;
    Quarantine.pushBack(*Added);
    QuarantinedBytes += Bytes;
  }
  // Evicting much at once leaves long runs of neighbours to hand out.
  size_t Budget = quarantineBudget();
  if (QuarantinedBytes > Budget + (Budget / 64))
    evictDownTo(Budget);
  trimChunks();
  ChunkLock.unlock();
}

void drainSlots() {
  ChunkLock.lock();
  evictDownTo(0);
  drainChunks();
  ChunkLock.unlock();
}

} // namespace deadbyte
