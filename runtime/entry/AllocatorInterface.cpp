// The calls of compiler-rt's <sanitizer/allocator_interface.h>.
#include "runtime/heap/Heap.h"
#include "runtime/heap/Large.h"
#include "runtime/heap/ProgramHooks.h"
#include "runtime/heap/Slots.h"

using namespace deadbyte;

using MallocHook = void(const volatile void *, size_t);
using FreeHook = void(const volatile void *);

static constexpr int MostHooks = 5;
static MallocHook *MallocHooks[MostHooks];
static FreeHook *FreeHooks[MostHooks];
static int HookCount;

static int addHooks(MallocHook *OnMalloc, FreeHook *OnFree) {
  if (HookCount == MostHooks)
    return 0;
  MallocHooks[HookCount] = OnMalloc;
  FreeHooks[HookCount++] = OnFree;
  ProgramHooks.Freeing = [](const volatile void *Block) {
    for (FreeHook *Each : FreeHooks)
      if (Each)
        Each(Block);
  };
  ProgramHooks.Allocated = [](const volatile void *Block, size_t Size) {
    for (MallocHook *Each : MallocHooks)
      if (Each)
        Each(Block, Size);
  };
  return HookCount;
}

/// The live block of the main heap that starts at or contains Pointer.
static bool findLive(const volatile void *Pointer, Block &Found) {
  const Slot Where = slotAt(addressOf(Pointer));
  if (Where)
    Found = Where.block(Where.meta().load());
  return Found.Live && (Found.contains(addressOf(Pointer)) ||
                        Found.Address == addressOf(Pointer));
}

namespace {
struct Usage {
  size_t Mapped = 0;
  size_t Live = 0;
};
} // namespace

static Usage measureHeap() {
  Usage Total;
  lockHeap();
  forEachSpan([&](Span &Owner) {
    Total.Mapped += Owner.Bytes;
    for (Slot Each{&Owner, 0}; Each.Index < Owner.SlotCount; ++Each.Index)
      if (const Status Now = Each.meta().load(); Now.State == LiveSlot)
        Total.Live += Each.blockSize(Now);
  });
  unlockHeap();
  return Total;
}

// NOLINTBEGIN(readability-identifier-naming)
DEADBYTE_REPLACEABLE MallocHook __sanitizer_malloc_hook;
DEADBYTE_REPLACEABLE FreeHook __sanitizer_free_hook;
DEADBYTE_REPLACEABLE void __ubsan_handle_builtin_unreachable();

/// UBSan's runtime defines both hooks, to do nothing.
__attribute__((constructor(101))) static void addDefinedHooks() {
  if ((__sanitizer_malloc_hook || __sanitizer_free_hook) &&
      !__ubsan_handle_builtin_unreachable)
    addHooks(__sanitizer_malloc_hook, __sanitizer_free_hook);
}

/// UBSan's runtime, which libFuzzer brings along, takes the plain name. The
/// link arguments send calls here instead.
DEADBYTE_EXPORT int
__wrap___sanitizer_install_malloc_and_free_hooks(MallocHook *OnMalloc,
                                                 FreeHook *OnFree) {
  return OnMalloc && OnFree ? addHooks(OnMalloc, OnFree) : 0;
}
DEADBYTE_REPLACEABLE int __sanitizer_install_malloc_and_free_hooks(MallocHook *,
                                                                   FreeHook *)
    __attribute__((alias("__wrap___sanitizer_install_malloc_and_free_hooks")));

DEADBYTE_REPLACEABLE size_t
__sanitizer_get_estimated_allocated_size(size_t Size) {
  return Size;
}

DEADBYTE_REPLACEABLE int
__sanitizer_get_ownership(const volatile void *Pointer) {
  Block Found;
  return findLive(Pointer, Found) && Found.Address == addressOf(Pointer);
}

DEADBYTE_REPLACEABLE const void *
__sanitizer_get_allocated_begin(const void *Pointer) {
  Block Found;
  return findLive(Pointer, Found) ? pointerTo(Found.Address) : nullptr;
}

DEADBYTE_REPLACEABLE size_t
__sanitizer_get_allocated_size(const void *Pointer) {
  return sizeOfBlock(Pointer);
}
DEADBYTE_REPLACEABLE size_t __sanitizer_get_allocated_size_fast(const void *)
    __attribute__((alias("__sanitizer_get_allocated_size")));

DEADBYTE_REPLACEABLE size_t __sanitizer_get_current_allocated_bytes() {
  return measureHeap().Live;
}

DEADBYTE_REPLACEABLE size_t __sanitizer_get_heap_size() {
  return measureHeap().Mapped;
}

DEADBYTE_REPLACEABLE size_t __sanitizer_get_free_bytes() {
  const Usage Total = measureHeap();
  return Total.Mapped - Total.Live;
}

/// The header promises 0.
DEADBYTE_REPLACEABLE size_t __sanitizer_get_unmapped_bytes() { return 0; }

DEADBYTE_REPLACEABLE void __sanitizer_purge_allocator() {
  drainLarge();
  drainSlots();
}
// NOLINTEND(readability-identifier-naming)
