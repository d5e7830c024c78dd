#include "runtime/heap/Large.h"
#include "runtime/heap/Fill.h"
#include "runtime/heap/Limits.h"
#include "runtime/heap/List.h"
#include "runtime/platform/Containers.h"
#include "runtime/platform/Linux.h"

#include <sys/mman.h>
#include <sys/resource.h>

namespace deadbyte {

constinit Mutex LargeLock;

namespace {

/// Its one slot ends where the pad does, which may be short of the mapping's
/// end; Extent reaches to that end, so that no address is outside the slot.
struct LargeSpan : Span {
  Meta Only;
  LargeSpan *Next;
  LargeSpan *Previous;
  /// What it counts for in FilledBytes and in HugeBytes.
  size_t Filled;
  size_t Huge;
  /// What it counts for in the quarantine.
  size_t Held;
  /// Its addresses went to another mapping while its pages were being moved.
  bool Lost;
  /// The granules of a freed block that hold poison again.
  Vector<uintptr_t> Restored;
};

constexpr size_t LargestFilled = 4 * MiB;
/// A huge page commits 2 MiB at one touch, so they are used within a budget.
constexpr size_t HugeBudget = 768 * MiB;
/// Each freed block can cost two of the process's 65,530 mappings.
constexpr size_t MaxQuarantined = 8192;
/// With more live blocks than this, the holes that unmapping leaves between
/// them could use up the rest, so evicted mappings are kept for reuse.
constexpr size_t ManyBlocks = 8192;

constinit List<LargeSpan> LiveSpans;
size_t LiveCount;
constinit List<LargeSpan> Quarantine;
size_t QuarantinedCount;
size_t QuarantinedBytes;
size_t HugeBytes;
/// The latest freed blocks that still have their pages, oldest first. Moving
/// those to a new block is far cheaper than having the kernel clear others.
constexpr size_t LargestDonor = 32 * MiB;
constexpr size_t DonorBudget = 2 * LargestDonor;
constinit Vector<LargeSpan *> Donors;
size_t DonorBytes;
/// Zeroed mappings, by their number of granules.
constinit Vector<uintptr_t> KeptMappings[LargestFilled / Granule];

} // namespace

static LargeSpan &spanOf(Slot Where) {
  return *static_cast<LargeSpan *>(Where.Owner);
}

static Vector<uintptr_t> *keptOfSize(size_t Bytes) {
  return Bytes < LargestFilled ? &KeptMappings[Bytes / Granule] : nullptr;
}

static uintptr_t takeMapping(size_t Bytes, size_t Alignment) {
  Vector<uintptr_t> *Kept = keptOfSize(Bytes);
  if (Kept && Alignment == Granule) {
    Locked Hold(LargeLock);
    if (!Kept->empty())
      return Kept->pop();
  }
  return mapPages(Bytes, Protection::ReadWrite, Alignment);
}

/// Needs LargeLock. Says whether it was one.
static bool removeDonor(const LargeSpan &Owner) {
  size_t Kept = 0;
  for (LargeSpan *Each : Donors)
    if (Each != &Owner)
      Donors[Kept++] = Each;
  if (Kept == Donors.size())
    return false;
  Donors.truncate(Kept);
  DonorBytes -= Owner.Bytes;
  return true;
}

/// Needs LargeLock.
static void dropIfDonor(const LargeSpan &Owner) {
  if (removeDonor(Owner))
    dropPages(Owner.Base, Owner.Bytes);
}

/// Whether filling a block's pages for another would commit few new ones.
static bool isWorthDonating(const LargeSpan &Owner) {
  return Owner.Filled && Owner.Bytes <= LargestDonor &&
         isResident(Owner.First + (Owner.LargeSize / 3)) &&
         isResident(Owner.First + (Owner.LargeSize / 3 * 2));
}

/// A mapping with the pages of a freed block that is not much larger, or 0.
static uintptr_t mapInherited(size_t Bytes, size_t Alignment) {
  static bool HasFailed;
  Locked Hold(LargeLock);
  LargeSpan *Best = nullptr;
  for (LargeSpan *Each : Donors)
    if (Each->Bytes - Bytes <= Bytes && (!Best || Each->Bytes <= Best->Bytes))
      Best = Each;
  // Moved pages never merge with a neighbour's mapping.
  uintptr_t Base = Best && !HasFailed && LiveCount <= ManyBlocks
                       ? mapPages(Bytes, Protection::None, Alignment)
                       : 0;
  if (!Base)
    return 0;
  // A move that fails may unmap its target, which can then be anyone's.
  HasFailed = !movePages(Best->Base, Base, Bytes) ||
              !protectPages(Base, Bytes, Protection::ReadWrite);
  dropIfDonor(*Best);
  return HasFailed ? 0 : Base;
}

static size_t mappingSize(size_t Front, size_t Size) {
  return roundUp(Front + Size + WidestPad, Granule);
}

static bool mayUseHugePages(size_t Bytes) {
  return Bytes >= HugePageSize && loadRelaxed(HugeBytes) + Bytes <= HugeBudget;
}

static void padTail(LargeSpan &Owner) {
  // A block that is used sparsely should cost one page here, not a granule.
  constexpr size_t LeanPad = 256;
  uintptr_t End = Owner.First + Owner.LargeSize;
  uintptr_t PadEnd = Owner.Filled ? Owner.Base + Owner.Bytes
                                  : roundUp(End + LeanPad, pageSize());
  fillBytes(End, PadEnd - End, PadByte);
  Owner.SlotSize = PadEnd - Owner.First;
}

/// Describes a fresh mapping, but does not touch it or make it known.
static LargeSpan *describeMapping(uintptr_t Base, size_t Front, size_t Size) {
  size_t Bytes = mappingSize(Front, Size);
  auto *Added =
      static_cast<LargeSpan *>(tryAllocateInternal(sizeof(LargeSpan)));
  if (Added) {
    Added->First = Base + Front;
    Added->Extent = Bytes - Front;
    Added->Metas = &Added->Only;
    Added->LargeSize = Size;
    Added->Base = Base;
    Added->IsLarge = true;
    Added->SlotCount = 1;
    Added->Bytes = Bytes;
    Status Busy = {};
    Busy.State = BusySlot;
    Added->Only.store(Busy);
    if (mapSpan(Base, Bytes, Added))
      return Added;
  }
  freeZeroed(Added);
  unmapPages(Base, Bytes);
  return nullptr;
}

static Slot finishBlock(LargeSpan &Added) {
  fetchAdd(FilledBytes, Added.Filled);
  fetchAdd(HugeBytes, Added.Huge);
  padTail(Added);
  Locked Hold(LargeLock);
  LiveSpans.pushBack(Added);
  ++LiveCount;
  return {&Added, 0};
}

/// Fills what lies after the first Kept bytes, or as much as is affordable.
static void fillFresh(const LargeSpan &Added, size_t Kept) {
  size_t Size = Added.LargeSize - Kept;
  if (Added.Filled < Added.Bytes)
    Size = min(Size, Added.Filled ? Granule : KiB);
  fillBytes(Added.First + Kept, Size, FreshByte);
}

Slot mapLarge(size_t Size, size_t Alignment, bool Zeroed) {
  // Blocks that all start at one offset would share the same cache sets.
  static unsigned Stagger;
  bool Affordable = mayFill(Size);
  size_t Front = WidestPad + (Affordable ? fetchAdd(Stagger, 5) % 32 * 64 : 0);
  Front = roundUp(Front, Alignment);
  size_t Bytes = mappingSize(Front, Size);
  bool Huge = mayUseHugePages(Bytes);
  Alignment = max(Alignment, Huge ? HugePageSize : Granule);
  uintptr_t Base = Affordable ? mapInherited(Bytes, Alignment) : 0;
  bool Inherited = Base;
  if (!Inherited)
    Base = takeMapping(Bytes, Alignment);
  // The addresses before a very strictly aligned block are not worth keeping.
  if (Base && Front > Granule) {
    unmapPages(Base, Front - Granule);
    Base += Front - Granule;
    Front = Granule;
  }
  LargeSpan *Added = Base ? describeMapping(Base, Front, Size) : nullptr;
  if (!Added)
    return {};
  Bytes = Added->Bytes;
  if (Affordable)
    Added->Filled = Size <= LargestFilled || Inherited ? Bytes : LargestFilled;
  if (Huge) {
    Added->Huge = Bytes;
    preferHugePages(Base, Bytes);
  }
  if (Added->Filled == Bytes && !Zeroed && !Inherited)
    populatePages(Base, Bytes);
  fillBytes(Base, Front, PadByte);
  if (!Zeroed)
    fillFresh(*Added, 0);
  else if (Inherited)
    fillBytes(Added->First, Size, 0);
  return finishBlock(*Added);
}

Slot moveLarge(Slot Old, size_t Size) {
  LargeSpan &From = spanOf(Old);
  if (From.LargeSize < LargestFilled || Size < LargestFilled)
    return {};
  size_t Front = From.First - From.Base;
  size_t Bytes = mappingSize(Front, Size);
  uintptr_t Base = mapPages(Bytes, Protection::None, HugePageSize);
  LargeSpan *Added = Base ? describeMapping(Base, Front, Size) : nullptr;
  if (!Added)
    return {};
  // For a moment the old addresses are anyone's, so they must not lead here.
  mapSpan(From.Base, From.Bytes, nullptr);
  bool Moved = !failed(systemCall(SYS_mremap, From.Base, From.Bytes, Bytes,
                                  MREMAP_MAYMOVE | MREMAP_FIXED, Base));
  From.Lost = Moved && !reservePagesAt(From.Base, From.Bytes);
  if (!From.Lost)
    mapSpan(From.Base, From.Bytes, &From);
  if (!Moved) {
    mapSpan(Base, Bytes, nullptr);
    unmapPages(Base, Bytes);
    freeZeroed(Added);
    return {};
  }
  Added->Filled = min(From.Filled, LargestFilled);
  Added->Huge = From.Huge ? Bytes : 0;
  if (Size > From.LargeSize) {
    fillBytes(Added->First + From.LargeSize,
              min(Size, From.SlotSize) - From.LargeSize, FreshByte);
    fillFresh(*Added, From.LargeSize);
  }
  return finishBlock(*Added);
}

bool growLarge(Slot Where, size_t Size) {
  LargeSpan &Owner = spanOf(Where);
  if (Size + WidestPad > Owner.Extent)
    return false;
  fillBytes(Owner.First + Owner.LargeSize, Size - Owner.LargeSize, FreshByte);
  Owner.LargeSize = Size;
  if (Owner.SlotSize < Owner.Extent)
    padTail(Owner);
  return true;
}

/// Calls Visit with the parts of a granule before, in and after the block.
static void
splitGranule(const LargeSpan &Owner, uintptr_t Begin,
             FunctionRef<void(uintptr_t, uintptr_t, unsigned char)> Visit) {
  uintptr_t End = Begin + Granule;
  uintptr_t First = min(max(Owner.First, Begin), End);
  uintptr_t Last = min(max(Owner.First + Owner.LargeSize, Begin), End);
  Visit(Begin, First, PadByte);
  Visit(First, Last, DeadByte);
  Visit(Last, End, PadByte);
}

void verifyLarge(Span &Owner, const Occasion &When) {
  Slot Where{&Owner, 0};
  Status Now = Where.meta().load();
  if (Now.State == LiveSlot)
    verifySlot(Where, When);
  Block Dead = Where.block(Now);
  for (uintptr_t Each : spanOf(Where).Restored)
    splitGranule(spanOf(Where), Each,
                 [&](uintptr_t Begin, uintptr_t End, unsigned char Fill) {
                   bool Before = Begin < Dead.Address;
                   if (Fill == DeadByte)
                     verifyFill(Begin, End, Dead, When);
                   else
                     verifyPad(Begin, End, Before ? nullptr : &Dead,
                               Before ? &Dead : nullptr, When);
                 });
}

/// Called without the lock, on a span that is in no list.
static void forget(LargeSpan &Old) {
  verifyLarge(Old, AtEviction);
  Vector<uintptr_t> *Kept = keptOfSize(Old.Bytes);
  if (!Old.Lost) {
    mapSpan(Old.Base, Old.Bytes, nullptr);
    if (Kept && loadRelaxed(LiveCount) > ManyBlocks &&
        dropPages(Old.Base, Old.Bytes, Protection::ReadWrite)) {
      Locked Hold(LargeLock);
      Kept->push(Old.Base);
    } else {
      unmapPages(Old.Base, Old.Bytes);
    }
  }
  Old.Restored.release();
  freeZeroed(&Old);
}

static void evictDownTo(size_t Budget) {
  for (;;) {
    LargeSpan *Oldest = nullptr;
    {
      Locked Hold(LargeLock);
      Oldest = Quarantine.front();
      if (!Oldest || (QuarantinedBytes - Oldest->Held < Budget &&
                      QuarantinedCount <= MaxQuarantined))
        return;
      Quarantine.remove(*Oldest);
      removeDonor(*Oldest);
      --QuarantinedCount;
      QuarantinedBytes -= Oldest->Held;
    }
    forget(*Oldest);
  }
}

static bool isAddressSpaceLimited() {
  rlimit Limit = {};
  systemCall(SYS_prlimit64, 0, RLIMIT_AS, 0, &Limit);
  return Limit.rlim_cur != RLIM_INFINITY;
}

void quarantineLarge(Slot Where, Status Dead) {
  LargeSpan &Owner = spanOf(Where);
  {
    // Once it is out of the list, nobody else is reading its pads.
    Locked Hold(LargeLock);
    LiveSpans.remove(Owner);
    --LiveCount;
  }
  fetchAdd(FilledBytes, -Owner.Filled);
  fetchAdd(HugeBytes, -Owner.Huge);
  size_t Budget = quarantineBudget();
  bool Huge = Owner.LargeSize > Budget;
  bool Donates = !Owner.Lost && isWorthDonating(Owner) &&
                 protectPages(Owner.Base, Owner.Bytes, Protection::None);
  bool Guarded = Donates || (!Owner.Lost && dropPages(Owner.Base, Owner.Bytes));
  Owner.Only.store(Dead);
  if (!Guarded || (Huge && isAddressSpaceLimited())) {
    forget(Owner);
    return;
  }
  Owner.Held = Huge ? Budget / 4 : Owner.LargeSize;
  {
    Locked Hold(LargeLock);
    Quarantine.pushBack(Owner);
    ++QuarantinedCount;
    QuarantinedBytes += Owner.Held;
    if (Donates) {
      Donors.push(&Owner);
      DonorBytes += Owner.Bytes;
    }
    while (DonorBytes > DonorBudget)
      dropIfDonor(*Donors[0]);
  }
  evictDownTo(Budget);
}

void drainLarge() {
  evictDownTo(0);
  Locked Hold(LargeLock);
  for (size_t Bytes = 0; Bytes < LargestFilled; Bytes += Granule)
    while (!keptOfSize(Bytes)->empty())
      unmapPages(keptOfSize(Bytes)->pop(), Bytes);
}

bool restoreLargeAt(uintptr_t Address) {
  Locked Hold(LargeLock);
  Span *Found = spanAt(Address);
  if (!Found || !Found->IsLarge || Found->Metas->load().State == LiveSlot)
    return false;
  auto &Owner = *static_cast<LargeSpan *>(Found);
  uintptr_t Begin = roundDown(Address, Granule);
  if (isReadable(Begin))
    return isFirstFaultAt(Address);
  dropIfDonor(Owner);
  if (!protectPages(Begin, Granule, Protection::ReadWrite))
    return false;
  splitGranule(Owner, Begin,
               [](uintptr_t First, uintptr_t End, unsigned char Fill) {
                 fillBytes(First, End - First, Fill);
               });
  Owner.Restored.push(Begin);
  return true;
}

void forEachLargeSpan(FunctionRef<void(Span &)> Visit) {
  for (LargeSpan *Each = LiveSpans.front(); Each; Each = Each->Next)
    Visit(*Each);
  for (LargeSpan *Each = Quarantine.front(); Each; Each = Each->Next)
    Visit(*Each);
}

} // namespace deadbyte
