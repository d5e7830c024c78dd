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
static_assert(bytesOfFront(1) == MinPadBytes);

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
  verifyAtEviction(Held);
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

/// Starts the entry of a block, whose Address is as yet that of the real one,
/// with Slack bytes to spare. It fails only once we hold no memory back.
static bool obtain(Entry &Wanted, size_t Size, size_t Slack) {
  const Caller From;
  Wanted = {.Owner = &MallocPool,
            .Serial = nextSerial(thisThread(), From),
            .State = Life::Live,
            .Allocated = captureSite(From),
            .Tail = MinPadBytes,
            .FrontLog = 1,
            .Size = static_cast<uint32_t>(Size)};
  if (Wanted.Serial && Size <= LargestBlock)
    do {
      if (reserveEntry() && (Wanted.Address = addressOf(__real_malloc(
                                 Size + (2 * MinPadBytes) + Slack))))
        return true;
    } while (evictOldest() || trimStore());
  errno = ENOMEM;
  return false;
}

static void *handOut(Entry &Wanted, unsigned char Fill) {
  Wanted.Address += MinPadBytes;
  fillNew(Wanted, 0, Fill);
  MallocHeap.Name = "malloc";
  MallocPool.Of = &MallocHeap;
  // The pool layer may drop an entry, and must never see the last user go.
  MallocPool.Users = SIZE_MAX;
  tellAllocated(*addEntry(Wanted, nullptr));
  return pointerTo(Wanted.Address);
}

static DEADBYTE_INLINE_IF_BARE void *allocate(size_t Size, unsigned char Fill) {
  Entry Wanted;
  return obtain(Wanted, Size, 0) ? handOut(Wanted, Fill) : nullptr;
}

/// The real function refuses a bad alignment.
static bool canAlign(size_t Alignment) {
  return isWrapped() && !(Alignment & (Alignment - 1));
}

/// The slack is ahead of the extent, and ends in a word that leads back to the
/// real block.
static void *allocateAligned(size_t Size, size_t Alignment) {
  if (Alignment <= MallocAlignment)
    return allocate(Size, FreshByte);
  Entry Wanted;
  if (!obtain(Wanted, Size, Alignment))
    return nullptr;
  const uintptr_t Memory = Wanted.Address;
  Wanted.Address =
      roundDown(Memory + MinPadBytes + Alignment, Alignment) - MinPadBytes;
  Wanted.Alignment = 1;
  pointerTo<uintptr_t>(Wanted.Address)[-1] = Memory;
  return handOut(Wanted, FreshByte);
}

static void retire(Entry &Dying, const Caller &From) {
  verifyAtFree(Dying, From);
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
  return allocate(Size, FreshByte);
}

DEADBYTE_EXPORT void *__wrap_calloc(size_t Count, size_t Size) {
  if (!isWrapped())
    return __real_calloc(Count, Size);
  const Guard Hold;
  return allocate(libc::times(Count, Size), 0);
}

DEADBYTE_EXPORT void *__wrap_memalign(size_t Alignment, size_t Size) {
  if (!canAlign(Alignment))
    return __real_memalign(Alignment, Size);
  const Guard Hold;
  return allocateAligned(Size, Alignment);
}

DEADBYTE_EXPORT void *__wrap_aligned_alloc(size_t Alignment, size_t Size) {
  if (!canAlign(Alignment))
    return __real_aligned_alloc(Alignment, Size);
  const Guard Hold;
  return allocateAligned(Size, Alignment);
}

DEADBYTE_EXPORT void __wrap_free(void *Memory) {
  if (!isWrapped() || !Memory)
    return __real_free(Memory);
  const Guard Hold;
  const Caller From = DEADBYTE_CALLER;
  if (Entry *Dying = findLiveAt(MallocHeap, addressOf(Memory)))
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
  Entry *Old = findLiveAt(MallocHeap, addressOf(Memory));
  if (Memory && !Old) {
    reportBadFree(addressOf(Memory), "realloc", From);
    return nullptr;
  }
  void *Moved = Size || !Old ? allocate(Size, FreshByte) : nullptr;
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
  const Entry *Asked = findLiveAt(MallocHeap, addressOf(Memory));
  return Asked ? Asked->Size : 0;
}
