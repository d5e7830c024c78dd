#include "runtime/pool/linux/CPython.h"
#include "runtime/block/Faults.h"
#include "runtime/pool/Blocks.h"
#include "runtime/pool/Locking.h"
#include "runtime/pool/Lookup.h"
#include "runtime/pool/Surroundings.h"

namespace deadbyte::pool {
namespace {
/// PyMemAllocatorEx.
struct Allocator {
  void *Context;
  void *(*Malloc)(void *, size_t);
  void *(*Calloc)(void *, size_t, size_t);
  void *(*Realloc)(void *, void *, size_t);
  void (*Free)(void *, void *);
};
} // namespace
} // namespace deadbyte::pool

#define DEADBYTE_OPTIONAL                                                      \
  extern "C" __attribute__((weak, visibility("default")))
// NOLINTBEGIN(readability-identifier-naming)
DEADBYTE_OPTIONAL void PyMem_GetAllocator(int Domain, void *Allocator);
DEADBYTE_OPTIONAL void PyMem_SetAllocator(int Domain, void *Allocator);
DEADBYTE_OPTIONAL const char *_PyMem_GetCurrentAllocatorName();
// NOLINTEND(readability-identifier-naming)

namespace deadbyte::pool {

static Heap *Watched;
static bool UsesPymalloc;

/// An instrumented call is dealt with by its own hooks.
static bool isHooked() { return innermostCallOf(*Watched); }

static void *noteAllocated(void *Pointer, size_t Size) {
  uintptr_t Begin = addressOf(Pointer);
  uintptr_t End = Begin + max<size_t>(Size, 1);
  auto IsOurs = [](const Entry &Each) { return Each.Owner->Of == Watched; };
  if (Pointer && searchEntries(Begin, End, IsOurs) && !isHooked())
    withPoolsLocked([&] {
      while (Entry *Stale = searchEntries(Begin, End, IsOurs))
        forget(*Stale);
    });
  return Pointer;
}

static void *watchMalloc(void *Context, size_t Size) {
  const auto &Real = *static_cast<Allocator *>(Context);
  return noteAllocated(Real.Malloc(Real.Context, Size), Size);
}

static void *watchCalloc(void *Context, size_t Count, size_t Size) {
  const auto &Real = *static_cast<Allocator *>(Context);
  return noteAllocated(Real.Calloc(Real.Context, Count, Size), Count * Size);
}

static Entry *liveEntryAt(void *Pointer) {
  Entry *Found = findEntryAt(*Watched, addressOf(Pointer));
  return Found && Found->State == Life::Live ? Found : nullptr;
}

static void *watchRealloc(void *Context, void *Pointer, size_t Size) {
  const auto &Real = *static_cast<Allocator *>(Context);
  if (liveEntryAt(Pointer) && !isHooked())
    withPoolsLocked([&] {
      if (Entry *Old = liveEntryAt(Pointer))
        forget(*Old);
    });
  return noteAllocated(Real.Realloc(Real.Context, Pointer, Size), Size);
}

static void watchFree(void *Context, void *Pointer) {
  const auto &Real = *static_cast<Allocator *>(Context);
  if (!findEntryAt(*Watched, addressOf(Pointer)) || isHooked()) {
    Real.Free(Real.Context, Pointer);
    return;
  }
  Caller From = DEADBYTE_FOREIGN_CALLER;
  if (Block Known; findInEntries(addressOf(Pointer), Known) && !Known.Live) {
    reportBadFree(Known.Address, "PyObject_Free", From);
    return;
  }
  Site Where = captureSite(From);
  withPoolsLocked([&] {
    if (Entry *Dying = liveEntryAt(Pointer)) {
      noteFreed(*Dying, Where, Ending::Free);
      handBack(*Dying);
    }
  });
  Real.Free(Real.Context, Pointer);
  withPoolsLocked([&] {
    Entry *Freed = findEntryAt(*Watched, addressOf(Pointer));
    if (Freed && canStillRead(*Freed))
      rememberBytes(*Freed, Freed->Size);
  });
}

void watchInterpreter(Heap &Of) {
  if (Watched || !PyMem_GetAllocator || !PyMem_SetAllocator)
    return;
  const char *Name = _PyMem_GetCurrentAllocatorName
                         ? _PyMem_GetCurrentAllocatorName()
                         : nullptr;
  UsesPymalloc = Text(Name).startsWith("pymalloc");
  Watched = &Of;
  // PYMEM_DOMAIN_MEM and PYMEM_DOMAIN_OBJ.
  static Allocator Real[2];
  for (int I = 0; I < 2; ++I) {
    PyMem_GetAllocator(I + 1, &Real[I]);
    Allocator Ours = {&Real[I], watchMalloc, watchCalloc, watchRealloc,
                      watchFree};
    PyMem_SetAllocator(I + 1, &Ours);
  }
}

bool canWatchPythonBlock(const Entry &Subject) {
  // With room for the 24 bytes that the debug hooks add.
  constexpr size_t LargestOwn = 512 - 24;
  return UsesPymalloc && Subject.Size <= LargestOwn;
}

} // namespace deadbyte::pool
