// The main heap: picolibc's blocks, with pads around them and their frees put
// off. Their entries are those of the pool layer. Its hooks are not used, so
// that a program with no allocator of its own does not link them.
#include "runtime/baremetal/Malloc.h"
#include "runtime/baremetal/Store.h"
#include "runtime/block/Faults.h"
#include "runtime/block/Serial.h"
#include "runtime/libc/Check.h"
#include "runtime/platform/Guard.h"
#include "runtime/pool/Blocks.h"
#include "runtime/pool/Fill.h"

#include <errno.h>

extern "C" {
void *__real_realloc(void *Old, size_t Size);
void *__real_calloc(size_t Count, size_t Size);
void *__real_memalign(size_t Alignment, size_t Size);
void *__real_aligned_alloc(size_t Alignment, size_t Size);
size_t __real_malloc_usable_size(void *Memory);
/// Another name of picolibc's malloc, and null beside any other.
__attribute__((weak)) void *__malloc_malloc(size_t Size);
}

using namespace deadbyte;
using namespace deadbyte::bare;
using namespace deadbyte::pool;

static constexpr size_t MallocAlignment = 8;

// Filled in at run time, since a first value would take flash.
static constinit Heap MallocHeap = [] {
  Heap Zero{};
  Zero.Traits.BudgetBytes = Zero.Traits.BudgetBlocks = 0;
  return Zero;
}();
static constinit Pool MallocPool{};

/// Another malloc is also called from inside its own file, which --wrap does
/// not see. Rules can describe it.
static bool isWrapped() { return __malloc_malloc != nullptr; }

static void giveBack(Entry &Held) {
  verify(Held, {"at eviction"});
  uintptr_t Memory = Held.extentBegin();
  if (Held.Alignment)
    Memory = pointerTo<uintptr_t>(Memory)[-1];
  removeEntry(Held);
  __real_free(pointerTo(Memory));
}

bool bare::evictOldest() {
  Quarantine &Delayed = MallocPool.Delayed;
  if (!Delayed.size())
    return false;
  Entry &Held = *Delayed.oldest().Held;
  const bool IsStillHeld = Held.is(Delayed.oldest().Serial);
  Delayed.pop();
  if (IsStillHeld)
    giveBack(Held);
  return true;
}

/// An allocation fails for want of memory only once we hold none back.
static uintptr_t obtain(size_t Size) {
  do {
    if (void *Memory = reserveEntry() ? __real_malloc(Size) : nullptr)
      return addressOf(Memory);
  } while (evictOldest() || trimStore());
  return 0;
}

static void *allocate(size_t Size, unsigned char Fill, const Caller &From,
                      size_t Alignment = MallocAlignment) {
  Entry Wanted{.Owner = &MallocPool,
               .Serial = nextSerial(thisThread(), From),
               .State = Life::Live,
               .Tail = MinPadBytes,
               .Allocated = captureSite(From),
               .Size = static_cast<uint32_t>(Size),
               .FrontLog = 1};
  // The slack for alignment is ahead of the extent, after a word that leads
  // back to the real block.
  size_t Slack = Alignment > MallocAlignment ? Alignment : 0;
  uintptr_t Memory = Wanted.Serial && Size <= LargestBlock
                         ? obtain(Wanted.extentSize() + Slack)
                         : 0;
  if (!Memory) {
    errno = ENOMEM;
    return nullptr;
  }
  Wanted.Address = roundDown(Memory + Wanted.front() + Slack, Alignment);
  if (Slack) {
    Wanted.Alignment = 1;
    pointerTo<uintptr_t>(Wanted.extentBegin())[-1] = Memory;
  }
  fillNew(Wanted, 0, Fill);
  MallocHeap.Name = "malloc";
  MallocPool.Of = &MallocHeap;
  // The pool layer may drop an entry, and must never see the last user go.
  MallocPool.Users = SIZE_MAX;
  tellAllocated(*addEntry(Wanted, nullptr));
  return pointerTo(Wanted.Address);
}

static Entry *findLive(void *Memory) {
  Entry *Found = findEntryAt(MallocHeap, addressOf(Memory));
  return Found && Found->State == Life::Live ? Found : nullptr;
}

static void retire(Entry &Dying, const Caller &From) {
  verify(Dying, {"at free", &From});
  noteFreed(Dying, captureSite(From), Ending::Free);
  poison(Dying, Life::Held);
  // The newest block stays whatever its size.
  Quarantine &Delayed = MallocPool.Delayed;
  const uint32_t Weight = weightOf(Dying);
  while (Delayed.weight() + Weight > Settings.PoolQuarantineKB * KiB &&
         evictOldest())
    ;
  if (!Delayed.push(Dying, Weight))
    giveBack(Dying);
}

DEADBYTE_EXPORT void *__wrap_malloc(size_t Size) {
  if (!isWrapped())
    return __real_malloc(Size);
  const Guard Hold;
  return allocate(Size, FreshByte, DEADBYTE_CALLER);
}

DEADBYTE_EXPORT void *__wrap_calloc(size_t Count, size_t Size) {
  if (!isWrapped())
    return __real_calloc(Count, Size);
  const Guard Hold;
  return allocate(libc::times(Count, Size), 0, DEADBYTE_CALLER);
}

DEADBYTE_EXPORT void *__wrap_memalign(size_t Alignment, size_t Size) {
  // The real one refuses a bad alignment.
  if (!isWrapped() || (Alignment & (Alignment - 1)))
    return __real_memalign(Alignment, Size);
  const Guard Hold;
  return allocate(Size, FreshByte, DEADBYTE_CALLER,
                  max(Alignment, MallocAlignment));
}

DEADBYTE_EXPORT void *__wrap_aligned_alloc(size_t Alignment, size_t Size) {
  return isWrapped() ? __wrap_memalign(Alignment, Size)
                     : __real_aligned_alloc(Alignment, Size);
}

DEADBYTE_EXPORT void __wrap_free(void *Memory) {
  if (!isWrapped() || !Memory)
    return __real_free(Memory);
  const Guard Hold;
  const Caller From = DEADBYTE_CALLER;
  if (Entry *Dying = findLive(Memory))
    retire(*Dying, From);
  else
    reportBadFree(addressOf(Memory), "free", From);
}

/// It always moves, so that a stale pointer finds poison.
DEADBYTE_EXPORT void *__wrap_realloc(void *Memory, size_t Size) {
  if (!isWrapped())
    return __real_realloc(Memory, Size);
  const Guard Hold;
  const Caller From = DEADBYTE_CALLER;
  Entry *Old = findLive(Memory);
  if (Memory && !Old) {
    reportBadFree(addressOf(Memory), "realloc", From);
    return nullptr;
  }
  void *Moved = Size || !Old ? allocate(Size, FreshByte, From) : nullptr;
  if (Old && (Moved || !Size)) {
    copyBytes(Moved, Memory, min<size_t>(Old->Size, Size));
    retire(*Old, From);
  }
  return Moved;
}

DEADBYTE_EXPORT size_t __wrap_malloc_usable_size(void *Memory) {
  if (!isWrapped())
    return __real_malloc_usable_size(Memory);
  const Guard Hold;
  const Entry *Asked = findLive(Memory);
  return Asked ? Asked->Size : 0;
}
