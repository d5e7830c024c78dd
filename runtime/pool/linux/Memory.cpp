#include "runtime/pool/linux/Memory.h"
#include "runtime/block/PoolObservers.h"
#include "runtime/heap/Span.h"
#include "runtime/platform/Linux.h"
#include "runtime/pool/Blocks.h"
#include "runtime/pool/Locking.h"
#include "runtime/pool/Surroundings.h"
#include "runtime/pool/linux/ManualPoison.h"
#include "runtime/pool/linux/PageMap.h"

__attribute__((visibility(
    "default"))) constinit uintptr_t __deadbyte_pool_stack_mark = UINTPTR_MAX;

namespace deadbyte::pool {

constinit bool SeesUnmapping;

/// The pools whose own objects lie on each page.
static constinit PageMap<Pool *> PoolObjects;
/// No record lies in a stack above this.
static uintptr_t HighestOnStack;

static DEADBYTE_INLINE uintptr_t stackPointer() {
  return addressOf(__builtin_frame_address(0));
}

DEADBYTE_HOT bool isOnOwnStack(uintptr_t Address) {
  // A stack is known only as deep as it has been walked, and a fiber's not at
  // all. To take too much for a stack costs only time.
  constexpr size_t Unexplored = 64 * MiB;
  constexpr size_t TypicalFiber = 64 * KiB;
  const ThreadState &Thread = thisThread();
  uintptr_t Here = stackPointer();
  bool OnThreadStack =
      Here < Thread.StackHigh && Here + Unexplored > Thread.StackLow;
  return Address - Here <
         (OnThreadStack ? Thread.StackHigh - Here : TypicalFiber);
}

static bool isOnOtherStack(uintptr_t Address) {
  static constinit thread_local uintptr_t LatestOther;
  if (isSingleThreaded() || LatestOther == Address >> GranuleBits)
    return false;
  for (const ThreadState *Each = firstThread(); Each; Each = Each->Next)
    if (Address - Each->StackLow < Each->StackHigh - Each->StackLow)
      return true;
  LatestOther = Address >> GranuleBits;
  return false;
}

static DEADBYTE_INLINE bool watchAddressIn(Slot Host, uintptr_t Address) {
  if (Host && !(Host.meta().load().Flags & PoolMemory))
    Host.flag(PoolMemory);
  if (!isOnOwnStack(Address) && (Host || !isOnOtherStack(Address)))
    return false;
  raiseTo(HighestOnStack, Address);
  if (Address < loadRelaxed(__deadbyte_pool_stack_mark))
    __atomic_fetch_min(&__deadbyte_pool_stack_mark, Address, __ATOMIC_RELAXED);
  return !Host;
}

bool watchAddress(uintptr_t Address) {
  return watchAddressIn(slotAt(Address), Address);
}

/// A pool's pointer to the start of its memory must not hide a leak there.
static DEADBYTE_COLD void notePointersTo(const Entry &First) {
  constexpr size_t TypicalWords = 16;
  Pool &Owner = *First.Owner;
  Owner.FirstBlock = First.Address;
  const auto *Words = pointerTo<const uintptr_t>(Owner.Key);
  if (!Owner.needsFrees() || !Owner.LinkOnPage || Owner.Key % sizeof(*Words) ||
      !isReadable(Owner.Key))
    return;
  size_t OnPage = (PageBytes - (Owner.Key % PageBytes)) / sizeof(*Words);
  for (size_t I = 0; I < min(TypicalWords, OnPage); ++I)
    Owner.PointersToFirst |= uint32_t{Words[I] == First.Address} << I;
}

void watchMemory(Entry &Added) {
  Heap &Of = *Added.Owner->Of;
  bool CanRunOver = !Added.Tail && Of.HasRules && !Of.IsPrebuilt;
  raisePoolNeed(CanRunOver ? PoolNeed::Records : PoolNeed::Poison);
  if (!Added.Owner->FirstBlock) [[unlikely]]
    notePointersTo(Added);
  Slot Host = slotAt(Added.Address);
  if (watchAddressIn(Host, Added.Address))
    Added.flag(OnStack);
  if (Host && !loadRelaxed(Of.PassesMallocOn))
    if (Status Now = Host.meta().load();
        Host.blockSize(Now) < 2 * Added.extentSize() &&
        Host.blockBegin(Now) == Added.extentBegin())
      storeRelaxed(Of.PassesMallocOn, true);
}

void watchPoolObject(Pool &Made) {
  if (Made.Key < PageBytes || Made.Key >= AddressLimit)
    return;
  Pool *&First = PoolObjects[Made.Key];
  Made.NextOnPage = First;
  Made.LinkOnPage = &First;
  if (First)
    First->LinkOnPage = &Made.NextOnPage;
  storeRelaxed(First, &Made);
  watchAddress(Made.Key);
  if (Entry *Host = findEntry(Made.Key); Host && Host->State == Life::Live)
    makeHost(*Host);
}

void unwatchPoolObject(Pool &Old) {
  if (!Old.LinkOnPage)
    return;
  storeRelaxed(*Old.LinkOnPage, Old.NextOnPage);
  if (Old.NextOnPage)
    Old.NextOnPage->LinkOnPage = Old.LinkOnPage;
  Old.LinkOnPage = nullptr;
}

void forEachPoolObjectIn(uintptr_t Begin, uintptr_t End,
                         FunctionRef<void(Pool &)> Visit) {
  PoolObjects.search(Begin, End, [&](Pool *First, uintptr_t, uintptr_t) {
    for (Pool *Each = First, *Next = nullptr; Each; Each = Next) {
      Next = Each->NextOnPage;
      if (Each->Key - Begin < End - Begin)
        Visit(*Each);
    }
    return false;
  });
}

DEADBYTE_HOT bool canStillRead(const Entry &Freed) {
  if (Freed.Flags & Untouchable)
    return false;
  if (SeesUnmapping || spanAt(Freed.Address))
    return true;
  uintptr_t First = roundDown(Freed.extentBegin(), PageBytes);
  uintptr_t Last = roundDown(Freed.extentEnd() - 1, PageBytes);
  return isReadable(First) && (First == Last || isReadable(Last));
}

bool findMallocBlock(uintptr_t Address, Block &Found) {
  Slot Where = slotAt(Address);
  Status Now = Where ? Where.meta().load() : Status{};
  if (Now.State != LiveSlot || Where.blockBegin(Now) != Address ||
      static_cast<Family>(Now.From) == Family::Pool)
    return false;
  Found = Where.block(Now);
  return true;
}

bool isFrameActive(uintptr_t Frame, uintptr_t ReturnAddress) {
  uintptr_t At = stackPointer();
  if (!isOnOwnStack(Frame))
    return false;
  while (At < Frame) {
    uintptr_t Next = *pointerTo<const uintptr_t>(At);
    // Prebuilt code may have broken the chain. The return address then decides.
    if (Next <= At || Next % sizeof(uintptr_t) || !isOnOwnStack(Next))
      break;
    At = Next;
  }
  return At <= Frame && pointerTo<const uintptr_t>(Frame)[1] == ReturnAddress;
}

/// Without a zone, it says true if any is near.
static bool hasPoolObjectIn(uintptr_t Begin, uintptr_t End, bool HoldsZone) {
  return PoolObjects.search(
      Begin, End, [&](Pool *const &First, uintptr_t, uintptr_t) {
        if (!HoldsZone)
          return loadRelaxed(First) != nullptr;
        for (const Pool *Each = First; Each; Each = Each->NextOnPage)
          if (Each->Key - Begin < End - Begin)
            return true;
        return false;
      });
}

static const Entry *anyEntryIn(uintptr_t Begin, uintptr_t End) {
  return searchEntries(Begin, End, [](Entry &) { return true; });
}

/// Takes no lock, and so may miss what another thread is adding.
static bool hasRecordsIn(uintptr_t Begin, uintptr_t End) {
  return anyEntryIn(Begin, End) ||
         hasPoolObjectIn(Begin, End, isSingleThreaded()) ||
         findManualPoison(Begin, End);
}

static void dropLocked(uintptr_t Begin, uintptr_t End, const Block *Around) {
  forgetMemory(Begin, End, Around);
  removeManualPoison(Begin, End);
}

void dropMemory(uintptr_t Begin, uintptr_t End, const Block *Around) {
  PoolThread &Thread = poolThreadOf(thisThread());
  if (holdsAny(Thread))
    return;
  const Entry *Some =
      loadRelaxed(ZonesInUse) > 1 ? anyEntryIn(Begin, End) : nullptr;
  const Pool *Owner = Some ? loadRelaxed(Some->Owner) : nullptr;
  PoolLocked Hold(Thread, Owner);
  if (Owner && !hasPoolObjectIn(Begin, End, true) &&
      !findManualPoison(Begin, End) && claim(Thread, *Owner, Begin, End)) {
    forgetMemory(Begin, End, Around);
    return;
  }
  widen(Thread);
  dropLocked(Begin, End, Around);
}

void distrustMemory(uintptr_t Begin, uintptr_t End) {
  withPoolsLocked([&] {
    searchEntries(Begin, End, [](Entry &Each) {
      distrust(Each);
      return false;
    });
  });
}

void leaveStack(uintptr_t Begin, uintptr_t End, const Caller &From) {
  const ThreadState &Thread = thisThread();
  uintptr_t Mark = loadRelaxed(__deadbyte_pool_stack_mark);
  bool PassesMark = false;
  if (!Begin) {
    // What lies below this frame was left by an exception or by longjmp.
    Begin = From.StackPointer;
    if (Begin - Thread.StackLow < Thread.StackHigh - Thread.StackLow)
      Begin = Thread.StackLow;
    Begin = min(Begin, From.StackPointer);
    PassesMark = Begin <= Mark;
  }
  Begin = max(Begin, Mark);
  if (!PassesMark && !hasRecordsIn(Begin, End))
    return;
  withPoolsLocked([&] {
    dropLocked(Begin, End, nullptr);
    if (!PassesMark || __deadbyte_pool_stack_mark != Mark || End <= Mark)
      return;
    if (End > HighestOnStack)
      HighestOnStack = 0;
    storeRelaxed(__deadbyte_pool_stack_mark,
                 HighestOnStack ? End : UINTPTR_MAX);
  });
}

void forgetReplay(const void *Replay) {
  withPoolsLocked([&] {
    forEachPool([&](Pool &Each) {
      Each.Delayed.forEach([&](DelayedFree &Free) {
        if (reinterpret_cast<const void *>(Free.Replay) == Replay)
          Free.Replay = nullptr;
      });
    });
  });
}

} // namespace deadbyte::pool
