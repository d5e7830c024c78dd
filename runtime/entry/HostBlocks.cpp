#include "runtime/entry/HostBlocks.h"
#include "runtime/block/Faults.h"
#include "runtime/block/Serial.h"
#include "runtime/entry/Host.h"
#include "runtime/entry/Malloc.h"
#include "runtime/heap/Limits.h"
#include "runtime/libc/Symbols.h"
#include "runtime/pool/Blocks.h"
#include "runtime/pool/Fill.h"
#include "runtime/pool/Locking.h"
#include "runtime/pool/Surroundings.h"
#include "runtime/stack/Modules.h"

#include <errno.h>
#include <link.h>

using namespace deadbyte::pool;

namespace deadbyte::host {
namespace {

struct Allocator {
  void *(*Malloc)(size_t);
  void *(*Calloc)(size_t, size_t);
  void *(*Realloc)(void *, size_t);
  void (*Free)(void *);
  size_t (*UsableSize)(void *);
  const link_map *Library;
};

/// Only ever shown in a report: it is stale if the host has freed the block.
struct Origin {
  size_t Size;
  uint64_t Serial;
  Site Where;
};

} // namespace

/// Larger blocks are passed on at once: filling one would commit its pages.
static constexpr size_t LargestHeld = 16 * MiB;

static Allocator Real;
// The pools' locks guard these two.
static Pool *Held;
static Map<Origin> Origins;

template <typename Function>
static void find(Function *&Into, const char *Name) {
  storeRelaxed(Into, reinterpret_cast<Function *>(findInHost(Name)));
}

/// A program's own allocator may be small, or be what its tests look at.
static DEADBYTE_COLD bool findAllocator() {
  const link_map *Library = libc::definerOf("free");
  if (ownsMalloc() || !Library || Text(Library->l_name).empty() ||
      libc::definerOf("malloc_usable_size") != Library)
    return false;
  find(Real.Malloc, "malloc");
  find(Real.Calloc, "calloc");
  find(Real.Realloc, "realloc");
  find(Real.Free, "free");
  find(Real.UsableSize, "malloc_usable_size");
  storeRelaxed(Real.Library, Library);
  return true;
}

static bool canCheck() {
  static enum : unsigned char { Unasked, Yes, No } Answer;
  if (loadAcquire(Answer) == Unasked)
    storeRelease(Answer, findAllocator() ? Yes : No);
  return loadRelaxed(Answer) == Yes;
}

static Pool &heldBlocks() {
  if (!Held) {
    startSurroundings();
    PoolRule Rule{};
    Rule.Heap = "host malloc";
    Held = &poolOf(heapOf(Rule), NoKey);
  }
  return *Held;
}

/// Fills all but the first Written bytes.
static void *noteBlock(void *Block, size_t Written, const Origin &Born) {
  if (!Block || Born.Size > LargestHeld)
    return Block;
  fillBytes(addressOf(Block) + Written, Born.Size - Written, FreshByte);
  withPoolsLocked([&] {
    heldBlocks();
    Origins[addressOf(Block)] = Born;
  });
  return Block;
}

static Origin originOf(const Caller &By, size_t Size) {
  return {Size, nextSerial(thisThread(), By), captureSite(By)};
}

static void *failOnPurpose() {
  errno = ENOMEM;
  return nullptr;
}

/// Returns the next block that is due to go back to the host, or null.
static void *evictOne(size_t Budget) {
  void *Due = nullptr;
  withPoolsLocked([&] {
    Quarantine &Delayed = heldBlocks().Delayed;
    while (!Due && Delayed.weight() > Budget) {
      DelayedFree Oldest = Delayed.oldest();
      Delayed.pop();
      if (!Oldest.Held->is(Oldest.Serial))
        continue;
      verify(*Oldest.Held, {"at eviction"});
      Due = pointerTo(Oldest.Held->Address);
      forget(*Oldest.Held);
    }
  });
  return Due;
}

/// Says whether any block went back.
static bool evictDownTo(size_t Budget) {
  bool Any = false;
  for (; void *Due = evictOne(Budget); Any = true)
    Real.Free(Due);
  return Any;
}

/// Reports a pointer into a block that is held already.
static bool isFreedAgain(void *Pointer, const char *Function,
                         const Caller &By) {
  const Entry *Found = findEntry(addressOf(Pointer));
  bool Again = false;
  if (Found)
    withPoolsLocked([&] {
      Found = findEntry(addressOf(Pointer));
      Again = Found && Found->Owner == Held;
    });
  if (!Again && !asFillPointer(addressOf(Pointer)))
    return false;
  reportBadFree(addressOf(Pointer), Function, By);
  return true;
}

/// Ends what was known of a block that leaves the program's hands.
static Origin takeOrigin(uintptr_t Address, size_t Usable) {
  Origin Born{};
  if (const Origin *Known = Origins.find(Address);
      Known && Known->Size <= Usable)
    Born = *Known;
  else
    Born.Size = Usable;
  Origins.erase(Address);
  forgetMemory(Address, Address + Usable, nullptr);
  return Born;
}

static bool tryToHold(uintptr_t Address, size_t Usable, Site Where) {
  Pool &Owner = heldBlocks();
  Origin Born = takeOrigin(Address, Usable);
  if (Usable > LargestHeld)
    return false;
  Entry Wanted{};
  Wanted.Address = Address;
  Wanted.Owner = &Owner;
  Wanted.Serial = Born.Serial;
  Wanted.Size = max<size_t>(Born.Size, 1);
  Wanted.Allocated = Born.Where;
  Wanted.State = Life::Live;
  Entry *Dying = admit(Wanted);
  if (!Dying)
    return false;
  // A small block costs more to keep track of than to keep.
  uint32_t Weight = Usable + (2 * sizeof(Entry)) + sizeof(DelayedFree);
  if (!Owner.Delayed.push(*Dying, Weight)) {
    forget(*Dying);
    return false;
  }
  noteFreed(*Dying, Where, Ending::Free);
  // Set only now, it gives reports any history at this address, and leaves a
  // stale one no say in whether the free was right.
  Dying->flag(CountedBlock);
  poison(*Dying, Life::Held);
  return true;
}

static void hold(const Caller &By, void *Block, const char *Function) {
  if (!Block || isFreedAgain(Block, Function, By))
    return;
  // The host has its own words for a pointer that it never handed out.
  size_t Usable =
      addressOf(Block) % sizeof(void *) ? 0 : Real.UsableSize(Block);
  Site Where = captureSite(By);
  bool IsHeld = false;
  if (Usable)
    withPoolsLocked(
        [&] { IsHeld = tryToHold(addressOf(Block), Usable, Where); });
  if (IsHeld)
    evictDownTo(quarantineBudget());
  else
    Real.Free(Block);
}

/// Makes a call that allocates, a second time if the quarantine is in its way.
template <typename Call>
static void *allocateBy(Call Try, const Origin &Born, size_t Written) {
  if (!Born.Serial)
    return failOnPurpose();
  void *Block = Try();
  if (!Block && couldHelpToDrain(Born.Size) && evictDownTo(0))
    Block = Try();
  return noteBlock(Block, Written, Born);
}

void *malloc(const Caller &By, void *(*Named)(size_t), size_t Size) {
  if (!canCheck() || Named != Real.Malloc)
    return Named(Size);
  return allocateBy([&] { return Named(Size); }, originOf(By, Size), 0);
}

void *calloc(const Caller &By, void *(*Named)(size_t, size_t), size_t Count,
             size_t Size) {
  if (!canCheck() || Named != Real.Calloc)
    return Named(Count, Size);
  return allocateBy([&] { return Named(Count, Size); },
                    originOf(By, Count * Size), Count * Size);
}

void *realloc(const Caller &By, void *(*Named)(void *, size_t), void *Block,
              size_t Size) {
  if (!canCheck() || Named != Real.Realloc)
    return Named(Block, Size);
  if (!Block)
    return malloc(By, Real.Malloc, Size);
  if (isFreedAgain(Block, "realloc", By))
    return nullptr;
  size_t Usable = Real.UsableSize(Block);
  // Moving a large block each time would make growth by small steps quadratic.
  if (!Size || Usable > AlwaysFilled) {
    withPoolsLocked([&] {
      heldBlocks();
      takeOrigin(addressOf(Block), Usable);
    });
    if (!Size)
      return Named(Block, 0);
    return allocateBy([&] { return Named(Block, Size); }, originOf(By, Size),
                      Size);
  }
  size_t Kept = min(Size, Usable);
  void *Moved =
      allocateBy([&] { return Real.Malloc(Size); }, originOf(By, Size), Kept);
  if (Moved) {
    copyBytes(Moved, Block, Kept);
    hold(By, Block, "realloc");
  }
  return Moved;
}

void free(const Caller &By, void (*Named)(void *), void *Block) {
  if (canCheck() && Named == Real.Free)
    hold(By, Block, "free");
  else
    Named(Block);
}

bool isPlainOperator(uintptr_t Function) {
  int Index = canCheck() ? findModule(Function) : -1;
  return Index >= 0 && (isCxxLibrary(moduleAt(Index)) ||
                        Index == findModule(addressOf(&Real)) ||
                        Index == findModule(addressOf(Real.Library->l_ld)));
}

void *noteNew(const Caller &By, void *Block, size_t Size) {
  return noteBlock(Block, 0, originOf(By, Size));
}

void holdDeleted(const Caller &By, void *Block) { hold(By, Block, "delete"); }

} // namespace deadbyte::host
