#include "runtime/heap/Chunks.h"
#include "runtime/heap/Fill.h"
#include "runtime/heap/Limits.h"
#include "runtime/heap/Packed.h"
#include "runtime/platform/Linux.h"

namespace deadbyte {

constinit Mutex ChunkLock;
constinit List<SlottedSpan> AvailableSpans[ClassCount];

namespace {

constexpr size_t ChunkBytes = HugePageSize;
/// Big slots have chunks of their own, where no small survivor pins them.
constexpr size_t LargestSmallSlot = 8 * KiB;

constinit List<Chunk> OpenChunks[2];
/// Moving pages is far cheaper than having the kernel clear new ones.
constinit List<Chunk> IdleChunks;
size_t IdleCount;
constexpr size_t MaxIdle = 64;
/// A chunk whose pages were moved costs one of the process's 65,530 mappings.
size_t MovedCount;
constexpr size_t MaxMoved = 8192;
/// Given back, and with nothing left in quarantine.
constinit List<Chunk> SpareChunks;
Chunk *AllChunks;

/// Stands for the part of a chunk that is not cut yet.
Span Uncut;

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

static bool commit(uintptr_t Begin, size_t Bytes) {
  if (!protectPages(Begin, Bytes, Protection::ReadWrite))
    return false;
  populatePages(Begin, Bytes);
  fillBytes(Begin, Bytes, PadByte);
  return true;
}

/// Gives a new chunk all of its memory, unless it has inherited some.
static bool commitWhole(Chunk &Fresh, bool NeedsHugePage) {
  if (!protectPages(Fresh.Base, ChunkBytes, Protection::ReadWrite))
    return false;
  if (!Fresh.Inherited) {
    Fresh.InSmallPages = !populateHugePage(Fresh.Base, NeedsHugePage);
    fillBytes(Fresh.Base, ChunkBytes, PadByte);
  }
  return true;
}

/// Ends what is known of the blocks that a spare chunk held.
static void forgetSpans(Chunk &Spare, SlottedSpan *Spans, bool WasRestored) {
  for (SlottedSpan *Each = Spans; Each && WasRestored; Each = Each->NextInChunk)
    verifySpan(*Each, AtEviction);
  mapSpan(Spare.Base, ChunkBytes, nullptr);
  while (SlottedSpan *Each = Spans) {
    Spans = Each->NextInChunk;
    freeMetas(*Each);
    freeZeroed(Each);
  }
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
  for (SlottedSpan *Each = Home.Spans; Each; Each = Each->NextInChunk)
    verifySpan(*Each, AtEviction);
  bool Moved =
      Heir && Home.Huge && movePages(Home.Base, Heir->Base, ChunkBytes);
  if (Moved) {
    Heir->Inherited = true;
    Heir->InSmallPages = Home.InSmallPages;
  }
  bool Gone = Moved || dropPages(Home.Base, ChunkBytes) ||
              !protectPages(Home.Base, ChunkBytes, Protection::ReadWrite);
  Packer Packing;
  for (SlottedSpan *Each = Home.Spans; Each && Gone; Each = Each->NextInChunk)
    Packing.pack(*Each);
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
  // Small pages cost more at every move, so in time a dear huge one pays.
  static unsigned SmallMoves;
  bool Replaces = Donor && Donor->InSmallPages && ++SmallMoves % 16 == 0;

  ChunkLock.unlock();
  if (Spans)
    forgetSpans(*Fresh, Spans, WasRestored);
  if (Donor)
    giveBack(*Donor, Replaces ? nullptr : Fresh);
  bool Ready = !Fresh->Huge || (commitWhole(*Fresh, Replaces) &&
                                mapSpan(Fresh->Base, ChunkBytes, &Uncut));
  ChunkLock.lock();
  (Ready ? OpenChunks[ForBigSlots] : SpareChunks).pushBack(*Fresh);
  return Ready;
}

/// Whether so many of its slots have yet to be used that it should wait for
/// that. A class has one such span at most, so few chunks wait.
static bool hasMuchFresh(const Chunk &Home) {
  size_t Bytes = 0;
  for (SlottedSpan *Each = Home.Spans; Each; Each = Each->NextInChunk)
    if (!Each->Reused)
      Bytes += Each->AvailableCount * Each->SlotSize;
  return Bytes > ChunkBytes / 16;
}

static void idleIfUnused(Chunk &Home) {
  if (Home.Out || Home.Now != Chunk::Closed || hasMuchFresh(Home))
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
        .Bytes = Bytes,
        .Packed = nullptr};
  if (!Metas || !Added || (!Home.Huge && !commit(Base, Bytes)) ||
      !mapSpan(Base, Bytes, Added)) {
    freeInternal(Metas, Count * sizeof(Meta));
    freeZeroed(Added);
    return false;
  }
  // The first span of each class uses one slot in four. Most tests need no
  // more, and so an overflow that jumps its pad still lands in poison.
  static bool Begun[ClassCount];
  uint64_t Used = Begun[Class] ? UINT64_MAX : UINT64_MAX / 15;
  // Filled this late, it is still in the cache when its slots are handed out.
  if (Home.Inherited && Begun[Class] && SlotSize > LargestTinySlot)
    padInherited(*Added);
  else if (Home.Inherited)
    fillBytes(Base, Bytes, PadByte);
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

/// The most that a span's slots take together, unless one is larger. A short
/// one loses more to rounding, but outside a huge chunk each is filled at once.
static size_t spanGoal(const Chunk &Home, size_t SlotSize) {
  if (SlotSize <= LargestSmallSlot)
    return 0;
  return Home.Huge && SlotSize > Granule / 2 ? (ChunkBytes / 4) - WidestPad
                                             : 160 * KiB;
}

bool growClass(unsigned Class) {
  size_t SlotSize = slotOfClass(Class);
  bool Big = SlotSize > LargestSmallSlot;
  Chunk *Home = OpenChunks[Big].front();
  if (!Home)
    return openChunk(Big);
  size_t Front = max<size_t>(padFor(SlotSize), 64);
  size_t Slots = max<size_t>(spanGoal(*Home, SlotSize) / SlotSize, 1);
  size_t Bytes = roundUp(Front + (Slots * SlotSize), Granule);
  if (Home->Cut + Bytes <= ChunkBytes)
    return cutSpan(*Home, Class, Front, Bytes);
  OpenChunks[Big].remove(*Home);
  Home->Now = Chunk::Closed;
  idleIfUnused(*Home);
  return true;
}

void noteQuarantined(Chunk &Home, unsigned Slots) {
  Home.Out -= Slots;
  Home.Quarantined += Slots;
  idleIfUnused(Home);
}

bool noteEvicted(Chunk &Home, unsigned Slots) {
  Home.Quarantined -= Slots;
  if (!Home.Quarantined && Home.Now > Chunk::Leaving)
    SpareChunks.pushBack(Home);
  return Home.Now <= Chunk::Closed;
}

void trimChunks() { trimIdleChunks(MaxIdle); }

void drainChunks() {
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
  for (SlottedSpan *Each = Home.Spans; Each; Each = Each->NextInChunk)
    if (!unpackMetas(*Each))
      return false;
  if (!commit(Home.Base, ChunkBytes))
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
