#include "runtime/heap/Chunks.h"
#include "runtime/block/RefObservers.h"
#include "runtime/heap/Fill.h"
#include "runtime/heap/Limits.h"
#include "runtime/heap/List.h"
#include "runtime/platform/Linux.h"

namespace deadbyte {

constinit Mutex ChunkLock;

namespace {

constexpr size_t ChunkBytes = HugePageSize;
constexpr unsigned MaxSlots = Granule / slotOfClass(0);

struct Chunk;

struct SlottedSpan : Span {
  Chunk *Home;
  SlottedSpan *NextInChunk;
  /// It is in its class's list exactly while it has available slots.
  SlottedSpan *Next;
  SlottedSpan *Previous;
  uint32_t AvailableCount;
  /// Whether any of its slots has come back from the quarantine.
  bool Reused;
  uint64_t Available[MaxSlots / 64];
};

struct Chunk {
  enum Phase : unsigned char {
    /// Spans are still being cut from it.
    Open,
    Closed,
    /// It has no slot in use, and its pages wait to be moved to a new chunk.
    Idle,
    /// A thread is verifying it and taking its pages, outside the lock.
    Leaving,
    GivenBack,
    /// It was given back, and then a stale access brought the poison back.
    Restored,
  };

  uintptr_t Base;
  size_t Cut;
  SlottedSpan *Spans;
  /// Slots that threads have: reserved, live, or freed and not yet handed in.
  uint32_t Out;
  uint32_t Quarantined;
  Phase Now;
  bool Huge;
  bool Moved;
  /// What is not cut yet holds another chunk's poison, and not only pad bytes.
  bool Inherited;
  bool HasCountedBlocks;
  Chunk *Next;
  Chunk *Previous;
  Chunk *NextOfAll;
};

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

/// Big slots have chunks of their own, where no small survivor pins them.
constexpr size_t LargestSmallSlot = 8 * KiB;

constinit List<SlottedSpan> AvailableSpans[ClassCount];
constinit List<Chunk> OpenChunks[2];
/// Moving pages is far cheaper than having the kernel clear new ones.
constinit List<Chunk> IdleChunks;
size_t IdleCount;
constexpr size_t MaxIdle = 16;
/// A chunk whose pages were moved costs one of the process's 65,530 mappings.
size_t MovedCount;
constexpr size_t MaxMoved = 8192;
/// Given back, and with nothing left in quarantine.
constinit List<Chunk> SpareChunks;
Chunk *AllChunks;
constinit List<Batch> Quarantine;
size_t QuarantinedBytes;

/// Stands for the part of a chunk that is not cut yet.
Span Uncut;

constexpr Occasion AtEviction{"at eviction"};

} // namespace

/// Reserves addresses a few chunks at a time, so that a limit on address space
/// is reached no sooner than need be. An untouched chunk at each end faults.
static Chunk *reserveChunk() {
  static uintptr_t Next;
  static uintptr_t End;
  static size_t Reserved;
  if (Next == End) {
    size_t Bytes = min(max(Reserved, 4 * ChunkBytes), 32 * ChunkBytes);
    uintptr_t Begin = 0;
    while (!(Begin = mapPages(Bytes + (2 * ChunkBytes), Protection::None,
                              ChunkBytes)))
      if ((Bytes = roundDown(Bytes / 2, ChunkBytes)) == 0)
        return nullptr;
    Next = Begin + ChunkBytes;
    End = Next + Bytes;
  }
  auto *Added = static_cast<Chunk *>(tryAllocateInternal(sizeof(Chunk)));
  if (!Added)
    return nullptr;
  Added->Base = Next;
  Added->Now = Chunk::GivenBack;
  Added->NextOfAll = AllChunks;
  AllChunks = Added;
  Next += ChunkBytes;
  Reserved += ChunkBytes;
  return Added;
}

static bool commit(uintptr_t Begin, size_t Bytes, bool Huge) {
  if (!protectPages(Begin, Bytes, Protection::ReadWrite))
    return false;
  if (Huge)
    preferHugePages(Begin, Bytes);
  else
    populatePages(Begin, Bytes);
  fillBytes(Begin, Bytes, PadByte);
  return true;
}

static void forgetCountedBlocks(Span &Owner, size_t Index, uint64_t Mask) {
  for (; Mask && RefObservers.Forgotten; Mask &= Mask - 1) {
    Slot Each{&Owner, Index + __builtin_ctzll(Mask)};
    Status Now = Each.meta().load();
    if (Now.Flags & CountedBlock)
      RefObservers.Forgotten(Each.block(Now));
  }
}

/// The bits for a span's slots from Index on.
static uint64_t maskFrom(const Span &Owner, size_t Index) {
  return UINT64_MAX >> (64 - min<size_t>(Owner.SlotCount - Index, 64));
}

/// Returns the flags of the blocks in those slots.
static unsigned verifySlots(Span &Owner, size_t Index, uint64_t Mask,
                            const Occasion &When) {
  unsigned Flags = 0;
  if (!areIntact(Owner, Index, Mask, Flags))
    for (; Mask; Mask &= Mask - 1)
      verifySlot({&Owner, Index + __builtin_ctzll(Mask)}, When);
  return Flags;
}

static unsigned verifyAllSlots(Span &Owner, const Occasion &When) {
  unsigned Flags = 0;
  if (findOtherByte(Owner.Base, Owner.First, PadByte) != Owner.First)
    verifySlot({&Owner, 0}, When);
  for (size_t I = 0; I < Owner.SlotCount; I += 64)
    Flags |= verifySlots(Owner, I, maskFrom(Owner, I), When);
  return Flags;
}

void verifySpan(Span &Owner, const Occasion &When) {
  verifyAllSlots(Owner, When);
}

/// Ends what is known of the blocks that a spare chunk held.
static void forgetSpans(Chunk &Spare, SlottedSpan *Spans, bool WasRestored) {
  for (SlottedSpan *Each = Spans; Each && WasRestored; Each = Each->NextInChunk)
    verifyAllSlots(*Each, AtEviction);
  mapSpan(Spare.Base, ChunkBytes, nullptr);
  while (SlottedSpan *Each = Spans) {
    Spans = Each->NextInChunk;
    for (size_t I = 0; Spare.HasCountedBlocks && I < Each->SlotCount; I += 64)
      forgetCountedBlocks(*Each, I, maskFrom(*Each, I));
    freeZeroed(Each->Metas, Each->SlotCount);
    freeZeroed(Each);
  }
  Spare.HasCountedBlocks = false;
}

static Chunk &takeIdle(Chunk &Taken) {
  IdleChunks.remove(Taken);
  --IdleCount;
  Taken.Now = Chunk::Leaving;
  return Taken;
}

/// Verifies a leaving chunk, and moves its pages to Heir or else drops them.
/// Called without the lock.
static void giveBack(Chunk &Home, Chunk *Heir = nullptr) {
  unsigned Flags = 0;
  for (SlottedSpan *Each = Home.Spans; Each; Each = Each->NextInChunk)
    Flags |= verifyAllSlots(*Each, AtEviction);
  Home.HasCountedBlocks = Flags & CountedBlock;
  bool Moved =
      Heir && Home.Huge && movePages(Home.Base, Heir->Base, ChunkBytes);
  if (Moved)
    Heir->Inherited = true;
  bool Gone = Moved || dropPages(Home.Base, ChunkBytes) ||
              !protectPages(Home.Base, ChunkBytes, Protection::ReadWrite);
  Locked Hold(ChunkLock);
  Home.Now = Gone ? Chunk::GivenBack : Chunk::Restored;
  if (!Home.Quarantined)
    SpareChunks.pushBack(Home);
}

/// Drops the lock while it works, since that takes long.
static void trimIdleChunks(size_t Kept) {
  while (IdleCount > Kept) {
    Chunk &Oldest = takeIdle(*IdleChunks.front());
    ChunkLock.unlock();
    giveBack(Oldest);
    ChunkLock.lock();
  }
}

/// Drops the lock too.
static bool openChunk(bool ForBigSlots) {
  // A small program never fills its first chunks, and pays for no huge page.
  static bool Opened[2];
  Chunk *Fresh = SpareChunks.popFront();
  if (!Fresh && !(Fresh = reserveChunk()))
    return false;
  SlottedSpan *Spans = Fresh->Spans;
  bool WasRestored = Fresh->Now == Chunk::Restored;
  Fresh->Spans = nullptr;
  Fresh->Cut = 0;
  Fresh->Inherited = false;
  Fresh->Now = Chunk::Open;
  Fresh->Huge = Opened[ForBigSlots];
  Opened[ForBigSlots] = true;
  // The latest to fall idle is the likeliest to be in the processor's cache.
  Chunk *Donor = nullptr;
  if (Fresh->Huge && IdleCount && (Fresh->Moved || MovedCount < MaxMoved)) {
    Donor = &takeIdle(*IdleChunks.back());
    MovedCount += !Fresh->Moved;
    Fresh->Moved = true;
  }

  ChunkLock.unlock();
  if (Spans)
    forgetSpans(*Fresh, Spans, WasRestored);
  if (Donor)
    giveBack(*Donor, Fresh);
  bool Ready = !Fresh->Huge ||
               ((Fresh->Inherited ? protectPages(Fresh->Base, ChunkBytes,
                                                 Protection::ReadWrite)
                                  : commit(Fresh->Base, ChunkBytes, true)) &&
                mapSpan(Fresh->Base, ChunkBytes, &Uncut));
  ChunkLock.lock();
  (Ready ? OpenChunks[ForBigSlots] : SpareChunks).pushBack(*Fresh);
  return Ready;
}

static void idleIfUnused(Chunk &Home) {
  if (Home.Out || Home.Now != Chunk::Closed)
    return;
  for (SlottedSpan *Each = Home.Spans; Each; Each = Each->NextInChunk)
    if (Each->AvailableCount)
      AvailableSpans[Each->Class].remove(*Each);
  Home.Now = Chunk::Idle;
  IdleChunks.pushBack(Home);
  ++IdleCount;
}

static bool cutSpan(Chunk &Home, unsigned Class, size_t Front, size_t Bytes) {
  size_t SlotSize = slotOfClass(Class);
  uint32_t Count = (Bytes - Front) / SlotSize;
  uintptr_t Base = Home.Base + Home.Cut;
  void *Metas = tryAllocateInternal(Count * sizeof(Meta));
  auto *Added =
      static_cast<SlottedSpan *>(tryAllocateInternal(sizeof(SlottedSpan)));
  if (Added)
    static_cast<Span &>(*Added) = {
        .First = Base + Front,
        .Extent = Count * SlotSize,
        .Magic = ((uint64_t{1} << Span::MagicShift) / SlotSize) + 1,
        .Metas = static_cast<Meta *>(Metas),
        .SlotSize = SlotSize,
        .LargeSize = 0,
        .Base = Base,
        .Class = static_cast<unsigned char>(Class),
        .IsLarge = false,
        .SlotCount = Count,
        .Bytes = Bytes};
  if (!Metas || !Added || (!Home.Huge && !commit(Base, Bytes, false)) ||
      !mapSpan(Base, Bytes, Added)) {
    freeInternal(Metas, Count * sizeof(Meta));
    freeZeroed(Added);
    return false;
  }
  // Filled this late, it is still in the cache when its slots are handed out.
  if (Home.Inherited)
    fillBytes(Base, Bytes, PadByte);
  // The first span of each class uses one slot in four. Most tests need no
  // more, and so an overflow that jumps its pad still lands in poison.
  static bool Begun[ClassCount];
  uint64_t Used = Begun[Class] ? UINT64_MAX : UINT64_MAX / 15;
  Begun[Class] = true;
  for (size_t I = 0; I < Count; I += 64) {
    Added->Available[I / 64] = maskFrom(*Added, I) & Used;
    Added->AvailableCount += __builtin_popcountll(Added->Available[I / 64]);
  }
  Added->Home = &Home;
  Added->NextInChunk = Home.Spans;
  Home.Spans = Added;
  Home.Cut += Bytes;
  AvailableSpans[Class].pushBack(*Added);
  return true;
}

/// Takes one step towards a new span, and may drop the lock on the way.
static bool grow(unsigned Class) {
  size_t SlotSize = slotOfClass(Class);
  bool Big = SlotSize > LargestSmallSlot;
  size_t Front = max<size_t>(padFor(SlotSize), 64);
  size_t Slots = Big ? max<size_t>(160 * KiB / SlotSize, 1) : 1;
  size_t Bytes = roundUp(Front + (Slots * SlotSize), Granule);
  Chunk *Home = OpenChunks[Big].front();
  if (!Home)
    return openChunk(Big);
  if (Home->Cut + Bytes <= ChunkBytes)
    return cutSpan(*Home, Class, Front, Bytes);
  OpenChunks[Big].remove(*Home);
  Home->Now = Chunk::Closed;
  idleIfUnused(*Home);
  return true;
}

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
  while (!AvailableSpans[Class].front() && grow(Class))
    ;
  SlottedSpan *From = AvailableSpans[Class].front();
  size_t Index = From ? takeSlots(*From, Limit, Mask) : 0;
  bool Reused = From && From->Reused;
  ChunkLock.unlock();
  if (!From)
    return false;
  if (Reused && (verifySlots(*From, Index, Mask, AtEviction) & CountedBlock))
    forgetCountedBlocks(*From, Index, Mask);
  Into = {Mask, Slot{From, Index}.begin(), From->Metas + Index, From->SlotSize};
  return true;
}

static SlottedSpan &spanOf(FreedGroup Group) {
  return *static_cast<SlottedSpan *>(spanAt(Group.Key));
}

static void evict(FreedGroup Group) {
  SlottedSpan &Owner = spanOf(Group);
  Chunk &Home = *Owner.Home;
  unsigned Count = __builtin_popcount(Group.Mask);
  Home.Quarantined -= Count;
  if (Home.Now > Chunk::Closed) {
    if (!Home.Quarantined && Home.Now > Chunk::Leaving)
      SpareChunks.pushBack(Home);
    return;
  }
  size_t Index = Group.Key % Granule * FreedGroup::Slots;
  Owner.Available[Index / 64] |= uint64_t{Group.Mask} << (Index % 64);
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
  auto *Added =
      static_cast<Batch *>(tryAllocateInternal(Batch::sizeFor(Count)));
  ChunkLock.lock();
  for (size_t I = 0; I < Count; ++I) {
    Chunk &Home = *spanOf(Groups[I]).Home;
    unsigned Slots = __builtin_popcount(Groups[I].Mask);
    Home.Out -= Slots;
    Home.Quarantined += Slots;
    if (Added)
      Added->groups()[I] = Groups[I];
    else
      evict(Groups[I]);
    idleIfUnused(Home);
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
  trimIdleChunks(MaxIdle);
  ChunkLock.unlock();
}

void drainSlots() {
  ChunkLock.lock();
  evictDownTo(0);
  trimIdleChunks(0);
  while (Chunk *Spare = SpareChunks.popFront()) {
    SlottedSpan *Spans = Spare->Spans;
    bool WasRestored = Spare->Now == Chunk::Restored;
    Spare->Spans = nullptr;
    ChunkLock.unlock();
    forgetSpans(*Spare, Spans, WasRestored);
    unmapPages(Spare->Base, ChunkBytes);
    ChunkLock.lock();
  }
  ChunkLock.unlock();
}

bool restoreChunkAt(uintptr_t Address) {
  Span *Owner = spanAt(roundDown(Address, ChunkBytes));
  if (!Owner || !spanAt(Address) || Owner == &Uncut || Owner->IsLarge)
    return false;
  Chunk &Home = *static_cast<SlottedSpan *>(Owner)->Home;
  Locked Hold(ChunkLock);
  // The access is tried again, until the other thread has finished.
  if (Home.Now == Chunk::Leaving)
    return true;
  if (Home.Now != Chunk::GivenBack)
    return Home.Now == Chunk::Restored && isFirstFaultAt(Address);
  if (!commit(Home.Base, ChunkBytes, false))
    return false;
  for (SlottedSpan *Each = Home.Spans; Each; Each = Each->NextInChunk)
    for (size_t I = 0; I < Each->SlotCount; ++I)
      refillSlot({Each, I});
  Home.Now = Chunk::Restored;
  return true;
}

void forEachSlottedSpan(FunctionRef<void(Span &)> Visit) {
  for (Chunk *Home = AllChunks; Home; Home = Home->NextOfAll)
    if (Home->Now != Chunk::Leaving && Home->Now != Chunk::GivenBack)
      for (SlottedSpan *Each = Home->Spans; Each; Each = Each->NextInChunk)
        Visit(*Each);
}

} // namespace deadbyte
