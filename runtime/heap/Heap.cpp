// Allocating, reallocating and freeing a block of any size.
#include "runtime/heap/Heap.h"
#include "runtime/block/Faults.h"
#include "runtime/block/PoolObservers.h"
#include "runtime/heap/Large.h"
#include "runtime/heap/Limits.h"
#include "runtime/heap/Tiny.h"

namespace deadbyte {

/// The strictest alignment that slots serve.
static constexpr size_t LargestSlotAlignment = 4 * KiB;

static constexpr unsigned logOfAlignment(size_t Alignment) {
  return Alignment > BlockAlignment ? min(floorLog2(Alignment), 15U) : 0;
}

static DEADBYTE_COLD void tellObservers(uintptr_t Address) {
  Slot Where = slotAt(Address);
  Block Fresh = Where.block(Where.meta().load());
  if (RefObservers.Allocated)
    RefObservers.Allocated(Fresh);
  if (ProgramHooks.Allocated)
    ProgramHooks.Allocated(pointerTo(Address), Fresh.Size);
}

static void *announce(uintptr_t Address) {
  if (Address && isObserved())
    tellObservers(Address);
  return pointerTo(Address);
}

static uintptr_t finishLarge(Slot Where, size_t Alignment, Birth Born) {
  if (!Where)
    return 0;
  markLive(Where.meta(), 0, logOfAlignment(Alignment), Born);
  return Where.begin();
}

/// Leaves the first Skipped bytes for the caller to write.
static uintptr_t tryAllocate(HeapCache &Cache, size_t Size, size_t Alignment,
                             bool Zeroed, size_t Skipped, Birth Born) {
  size_t Room = Size + Alignment - BlockAlignment;
  if (Room > LargestSlotted || Alignment > LargestSlotAlignment ||
      !mayFill(Size))
    return finishLarge(mapLarge(Size, Alignment, Zeroed), Alignment, Born);
  unsigned Class = classOfSize(Room);
  Reservation &Slots = Cache.Reserved[Class];
  if (!Slots.Mask && !Cache.refill(Class))
    return 0;
  Status Old = Slots.Metas[__builtin_ctzll(Slots.Mask)].load();
  uintptr_t SlotBegin = 0;
  Meta &Of = takeSlot(Slots, SlotBegin);
  uintptr_t Begin = roundUp(SlotBegin, Alignment);
  uintptr_t OldEnd =
      roundUp(SlotBegin, size_t{1} << Old.AlignmentLog) + Old.Size;
  fillBytes(SlotBegin, Begin - SlotBegin, PadByte);
  fillBytes(Begin + Skipped, Size - Skipped, Zeroed ? 0 : FreshByte);
  if (OldEnd > Begin + Size)
    fillBytes(Begin + Size, OldEnd - (Begin + Size), PadByte);
  if (Size > AlwaysFilled)
    fetchAdd(FilledBytes, Size);
  markLive(Of, Size, logOfAlignment(Alignment), Born);
  return Begin;
}

static __attribute__((noinline)) uintptr_t
allocateAny(HeapCache &Cache, size_t Size, size_t Alignment, bool Zeroed,
            size_t Skipped, Birth Born) {
  // No address space is this large, and no sum below can wrap.
  constexpr size_t Impossible = size_t{1} << 56;
  if (!Born.Serial || Size >= Impossible || Alignment >= Impossible)
    return 0;
  Alignment = max(Alignment, BlockAlignment);
  if (uintptr_t Begin =
          tryAllocate(Cache, Size, Alignment, Zeroed, Skipped, Born))
    return Begin;
  if (!couldHelpToDrain(Size))
    return 0;
  Cache.flush();
  drainLarge();
  drainSlots();
  return tryAllocate(Cache, Size, Alignment, Zeroed, Skipped, Born);
}

static DEADBYTE_INLINE Birth birthOf(ThreadState &Thread, Family From,
                                     const Caller &By) {
  uint64_t Serial = nextSerial(Thread, By);
  return {Serial, captureSite(By), From};
}

static DEADBYTE_INLINE uintptr_t allocatePlain(HeapCache &Cache, size_t Size,
                                               bool Zeroed, size_t Skipped,
                                               Birth Born) {
  if (Reservation *Slots = tinySlotsFor(Cache, Size); Slots && Born.Serial)
      [[likely]]
    return allocateTiny(*Slots, Size, Zeroed, Born);
  return allocateAny(Cache, Size, BlockAlignment, Zeroed, Skipped, Born);
}

void *allocate(size_t Size, Family From, const Caller &By) {
  ThreadState &Thread = thisThread();
  HeapCache &Cache = cacheOf(Thread);
  return announce(
      allocatePlain(Cache, Size, false, 0, birthOf(Thread, From, By)));
}

void *allocateCleared(size_t Size, Family From, const Caller &By) {
  ThreadState &Thread = thisThread();
  HeapCache &Cache = cacheOf(Thread);
  return announce(
      allocatePlain(Cache, Size, true, 0, birthOf(Thread, From, By)));
}

void *allocateAligned(size_t Size, size_t Alignment, Family From,
                      const Caller &By) {
  ThreadState &Thread = thisThread();
  HeapCache &Cache = cacheOf(Thread);
  return announce(
      allocateAny(Cache, Size, Alignment, false, 0, birthOf(Thread, From, By)));
}

static const char *freeingCall(Family From) {
  constexpr const char *Names[] = {"free", "delete", "delete[]", "free"};
  return Names[static_cast<unsigned>(From)];
}

/// Whether allow_mismatch_in names the module that made a call.
static bool isMismatchAllowedIn(Site Where) {
  Frames Stack = framesOf(Where);
  if (!Stack.Size || Stack.Data->Module < 0)
    return false;
  for (Text Parts = Settings.AllowMismatchIn; !Parts.empty();) {
    Text Part = Parts.takeUntil(',');
    if (!Part.empty() && moduleAt(Stack.Data->Module).Path.contains(Part))
      return true;
  }
  return false;
}

/// Whether a malloc or a free in a mismatch may be prebuilt code's new or
/// delete.
static bool isLibraryOperator(bool WasMalloc, bool IsFree, Site Allocated,
                              const Caller &By) {
  if (!loadRelaxed(SomeNewIsMalloc))
    return false;
  Frames Stack = framesOf(Allocated);
  return (IsFree && By.Foreign) ||
         (WasMalloc && Stack.Size && Stack.Data->Module >= 0 &&
          isCxxLibrary(moduleAt(Stack.Data->Module)));
}

/// Finds the live block that a freeing call names, or reports why there is
/// none. A block that goes back by the wrong call is reported and still freed.
static Slot findFreed(uintptr_t Address, Family From, const char *Function,
                      Site Where, const Caller &By) {
  Slot Found = slotAt(Address);
  Status Now = Found ? Found.meta().load() : Status{};
  auto Made = static_cast<Family>(Now.From);
  if (Now.State != LiveSlot || Found.blockBegin(Now) != Address ||
      (Made == Family::Pool) != (From == Family::Pool)) {
    reportBadFree(Address, Function, By);
    return {};
  }
  if (Made != From &&
      !isLibraryOperator(Made == Family::Malloc, From == Family::Malloc,
                         Found.meta().Allocated, By) &&
      !isMismatchAllowedIn(Where) &&
      !isMismatchAllowedIn(Found.meta().Allocated))
    reportWrongAllocator(Found.block(Now), Function, By);
  return Found;
}

/// Claims the block for as long as it lives. Now becomes its last live status.
static bool claimIfLive(Meta &Of, Status &Now, Site Where) {
  for (Now = Of.load(); Now.State == LiveSlot; Now = Of.load())
    if (claim(Of, Now, Where))
      return true;
  return false;
}

/// Does all that needs the block's bytes, and leaves it busy.
static bool beginRelease(Slot Found, Status &Now, const char *Function,
                         Site Where, const Caller &By) {
  Now = Found.meta().load();
  Block Dying = Found.block(Now);
  Dying.Freed = Where;
  if (Dying.Live && ProgramHooks.Freeing)
    ProgramHooks.Freeing(pointerTo(Dying.Address));
  if (Dying.Live && (Now.Flags & PoolMemory) && PoolObservers.MemoryFreed)
    PoolObservers.MemoryFreed(Dying);
  if (!claimIfLive(Found.meta(), Now, Where)) {
    reportBadFree(Dying.Address, Function, By);
    return false;
  }
  verifyPads(Found, Now, {"at free", &By});
  if (((Now.Flags & CountedBlock) || RefObservers.Allocated) &&
      RefObservers.Freed)
    RefObservers.Freed(Dying);
  return true;
}

static void finishRelease(HeapCache &Cache, Slot Found, Status Now,
                          Site Where) {
  // An observer may have set a flag since.
  Now.Flags = Found.meta().load().Flags;
  if (Found.Owner->IsLarge) {
    quarantineLarge(Found, deadStatus(Now, Where));
    return;
  }
  fillBytes(Found.blockBegin(Now), Now.Size, DeadByte);
  if ((Now.Flags & CountedBlock) && loadAcquire(RefObservers.BaitPoison))
    RefObservers.BaitPoison(Found.blockBegin(Now), Now.Size);
  if (Now.Size > AlwaysFilled)
    fetchAdd(FilledBytes, -size_t{Now.Size});
  Found.meta().store(deadStatus(Now, Where));
  Cache.noteFreed(Found, Now.Size);
}

static __attribute__((noinline)) void
releaseAny(HeapCache &Cache, uintptr_t Address, Family From, Site Where,
           const Caller &By, size_t Size, size_t Alignment) {
  const char *Function = freeingCall(From);
  Slot Found = findFreed(Address, From, Function, Where, By);
  if (!Found)
    return;
  Status Now = Found.meta().load();
  if (static_cast<Family>(Now.From) == From) {
    if (Size != Unstated && Size != Found.blockSize(Now))
      reportWrongMeasure(Found.block(Now), Function, "size", Size,
                         Found.blockSize(Now), By);
    else if (Alignment != Unstated &&
             logOfAlignment(Alignment) != Now.AlignmentLog)
      reportWrongMeasure(Found.block(Now), Function, "alignment", Alignment,
                         max(size_t{1} << Now.AlignmentLog, BlockAlignment),
                         By);
  }
  if (beginRelease(Found, Now, Function, Where, By))
    finishRelease(Cache, Found, Now, Where);
}

__attribute__((noinline)) void TinySlot::finishCounted(uintptr_t Address,
                                                       Slot Here, Status Dead,
                                                       HeapCache &Cache) {
  if (!RefObservers.FreedQuickly(Address, Dead.Size) && RefObservers.Freed) {
    Block Dying = Here.block(Dead);
    Dying.Live = true;
    RefObservers.Freed(Dying);
  }
  if (RefObservers.BaitPoison) [[unlikely]]
    finishRelease(Cache, Here, Dead, Dead.Freed);
  else
    finish(Address, Here, Here.meta(), Dead, Dead.Size, Cache);
}

static DEADBYTE_INLINE bool releaseTiny(HeapCache &Cache, uintptr_t Address,
                                        Family From, Site Where) {
  TinySlot Dying(Address);
  return Dying.find() && Dying.tryRelease(Cache, From, Unstated, Where);
}

void release(void *Pointer, Family From, const Caller &By, size_t Size,
             size_t Alignment) {
  HeapCache &Cache = cacheOf(thisThread());
  uintptr_t Address = addressOf(Pointer);
  TinySlot Dying(Address);
  bool IsTiny = Dying.find();
  Site Where = captureSite(By);
  if ((Alignment != Unstated && Alignment > BlockAlignment) || !IsTiny ||
      !Dying.tryRelease(Cache, From, Size, Where)) {
    releaseAny(Cache, Address, From, Where, By, Size, Alignment);
    keepAlive(Pointer);
  }
}

void releaseAt(void *Pointer, Family From, Site Where, const Caller &By) {
  HeapCache &Cache = cacheOf(thisThread());
  uintptr_t Address = addressOf(Pointer);
  if (!releaseTiny(Cache, Address, From, Where))
    releaseAny(Cache, Address, From, Where, By, Unstated, Unstated);
}

/// Lengthens a block into the slack of its slot, keeping the full pad.
static bool growInPlace(Slot Found, size_t Size, Birth Born) {
  Status Now = Found.meta().load();
  size_t OldSize = Found.blockSize(Now);
  if (Size < OldSize || Now.Flags || Now.AlignmentLog || isObserved())
    return false;
  // Damage to the pad is left for the move to find.
  uintptr_t End = Found.begin() + min(Size, Found.Owner->SlotSize);
  if (findOtherByte(Found.begin() + OldSize, End, PadByte) != End)
    return false;
  bool IsLarge = Found.Owner->IsLarge;
  if (!IsLarge && Size + padFor(Size) > Found.Owner->SlotSize)
    return false;
  markBusy(Found.meta());
  if (IsLarge && !growLarge(Found, Size)) {
    Found.meta().store(Now);
    return false;
  }
  if (!IsLarge) {
    fillBytes(Found.begin() + OldSize, Size - OldSize, FreshByte);
    fetchAdd(FilledBytes, Size - OldSize);
  }
  markLive(Found.meta(), IsLarge ? 0 : Size, 0, Born);
  return true;
}

static uintptr_t moveBlock(HeapCache &Cache, Slot Found, size_t Size,
                           Birth Born, const Caller &By) {
  Status Now = Found.meta().load();
  uintptr_t Old = Found.blockBegin(Now);
  size_t Kept = min(Size, Found.blockSize(Now));
  if (Found.Owner->IsLarge && !Now.Flags && !isObserved()) {
    verifyPads(Found, Now, {"at free", &By});
    if (!claimIfLive(Found.meta(), Now, Born.Where)) {
      reportBadFree(Old, "realloc", By);
      return 0;
    }
    if (uintptr_t Moved = finishLarge(moveLarge(Found, Size), 1, Born)) {
      finishRelease(Cache, Found, Now, Born.Where);
      return Moved;
    }
    Found.meta().store(Now);
  }
  uintptr_t Moved = allocatePlain(Cache, Size, false, Kept, Born);
  if (!Moved)
    return 0;
  copyBytes(pointerTo(Moved), pointerTo(Old), Kept);
  if (!releaseTiny(Cache, Old, Family::Malloc, Born.Where) &&
      beginRelease(Found, Now, "realloc", Born.Where, By))
    finishRelease(Cache, Found, Now, Born.Where);
  keepAlive(pointerTo(Old));
  return Moved;
}

void *reallocate(void *Pointer, size_t Size, const Caller &By) {
  ThreadState &Thread = thisThread();
  HeapCache &Cache = cacheOf(Thread);
  uintptr_t Old = addressOf(Pointer);
  Birth Born = birthOf(Thread, Family::Malloc, By);
  Slot Found = findFreed(Old, Family::Malloc, "realloc", Born.Where, By);
  if (!Found || !Born.Serial || Size > PTRDIFF_MAX)
    return nullptr;
  size_t OldSize = Found.blockSize(Found.meta().load());
  if (OldSize <= AlwaysFilled)
    return announce(moveBlock(Cache, Found, Size, Born, By));

  // Always moving makes growth by small steps quadratic. Once a block has been
  // moved hundreds of times, any stale pointer has had its chance to show.
  constexpr size_t PatientMoves = 512;
  HeapCache::Chain &Before = Cache.chainOf(Old);
  size_t Moves = Before.Address == Old ? Before.Moves : 0;
  if (Moves >= PatientMoves && growInPlace(Found, Size, Born))
    return Pointer;
  uintptr_t Moved = moveBlock(Cache, Found, Size, Born, By);
  Before = {};
  Cache.chainOf(Moved) = {Moved, Moves + 1};
  return announce(Moved);
}

size_t sizeOfBlock(const void *Pointer) {
  Slot Found = slotAt(addressOf(Pointer));
  Status Now = Found ? Found.meta().load() : Status{};
  return Now.State == LiveSlot && Found.blockBegin(Now) == addressOf(Pointer)
             ? Found.blockSize(Now)
             : 0;
}

} // namespace deadbyte
