// The malloc family, twice over. Prebuilt code reaches the usual names. For
// instrumented code the plugin calls __deadbyte_NAME, and adds the function
// that the source named as the last argument. That one runs instead when it is
// not ours: in a host that keeps its own heap, or under the linker's --wrap.
#include "runtime/entry/Malloc.h"
#include "runtime/entry/Host.h"
#include "runtime/entry/HostBlocks.h"
#include "runtime/entry/QuickEntry.h"
#include "runtime/libc/Check.h"
#include "runtime/platform/Linux.h"

#include <errno.h>
#include <malloc.h>
#include <stdlib.h>

using namespace deadbyte;
using libc::times;

static DEADBYTE_INLINE void *orOutOfMemory(void *Block) {
  if (!Block) [[unlikely]]
    errno = ENOMEM;
  return Block;
}

static DEADBYTE_INLINE void *doMalloc(const Caller &By, size_t Size) {
  return orOutOfMemory(allocate(Size, Family::Malloc, By));
}

static DEADBYTE_INLINE void doFree(const Caller &By, void *Block) {
  if (Block)
    release(Block, Family::Malloc, By);
}

static void *doCalloc(const Caller &By, size_t Count, size_t Size) {
  return orOutOfMemory(allocateCleared(times(Count, Size), Family::Malloc, By));
}

static void *doRealloc(const Caller &By, void *Block, size_t Size) {
  if (!Block)
    return doMalloc(By, Size);
  if (Size)
    return orOutOfMemory(reallocate(Block, Size, By));
  release(Block, Family::Malloc, By);
  return nullptr;
}

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" void *own_realloc(void *Block, size_t Size) noexcept;

static void *doReallocArray(const Caller &By, void *Block, size_t Count,
                            size_t Size) {
  // As in glibc, it follows a realloc that was replaced without it.
  void *(*volatile Bound)(void *, size_t) = realloc;
  if (Bound != own_realloc)
    return Bound(Block, times(Count, Size));
  return doRealloc(By, Block, times(Count, Size));
}

/// As glibc does, this rounds the alignment up to a power of two.
static void *doMemalign(const Caller &By, size_t Alignment, size_t Size) {
  if (Alignment > (SIZE_MAX / 2) + 1) {
    errno = EINVAL;
    return nullptr;
  }
  Alignment = size_t{2} << floorLog2(max<size_t>(Alignment, 2) - 1);
  return orOutOfMemory(allocateAligned(Size, Alignment, Family::Malloc, By));
}

static int doPosixMemalign(const Caller &By, void **Result, size_t Alignment,
                           size_t Size) {
  if (!isPowerOfTwo(Alignment) || Alignment < sizeof(void *))
    return EINVAL;
  checkAccess({addressOf(static_cast<void *>(Result)), sizeof(void *), true,
               "posix_memalign"},
              By);
  void *Block = doMemalign(By, Alignment, Size);
  if (!Block)
    return ENOMEM;
  *Result = Block;
  return 0;
}

static void *doValloc(const Caller &By, size_t Size) {
  return doMemalign(By, pageSize(), Size);
}

static void *doPvalloc(const Caller &By, size_t Size) {
  return doValloc(By, max(roundUp(Size, pageSize()), Size));
}

static size_t doUsableSize(const Caller & /*By*/, void *Block) {
  return sizeOfBlock(Block);
}

/// Stands for a call of Named that gets no checks.
template <typename Result, typename... Types>
static Result passOn(const Caller & /*By*/, Result (*Named)(Types...),
                     Types... Arguments) {
  return Named(Arguments...);
}

// X(Result, Name, Body, BodyInHost, Parameters, Arguments)
// clang-format off
#define DEADBYTE_ALLOCATORS(X)                                                 \
  X(void *, malloc, doMalloc, host::malloc, (size_t Size), (Size))             \
  X(void, free, doFree, host::free, (void *Block), (Block))                    \
  X(void *, calloc, doCalloc, host::calloc, (size_t Count, size_t Size),       \
    (Count, Size))                                                             \
  X(void *, realloc, doRealloc, host::realloc, (void *Block, size_t Size),     \
    (Block, Size))                                                             \
  X(void *, reallocarray, doReallocArray, passOn,                              \
    (void *Block, size_t Count, size_t Size), (Block, Count, Size))            \
  X(void *, memalign, doMemalign, passOn, (size_t Alignment, size_t Size),     \
    (Alignment, Size))                                                         \
  X(void *, aligned_alloc, doMemalign, passOn,                                 \
    (size_t Alignment, size_t Size), (Alignment, Size))                        \
  X(int, posix_memalign, doPosixMemalign, passOn,                              \
    (void **Result, size_t Alignment, size_t Size), (Result, Alignment, Size)) \
  X(void *, valloc, doValloc, passOn, (size_t Size), (Size))                   \
  X(void *, pvalloc, doPvalloc, passOn, (size_t Size), (Size))                 \
  X(size_t, malloc_usable_size, doUsableSize, passOn, (void *Block), (Block))
// clang-format on

// The hidden alias is our definition, whichever one the public name binds to.
// NOLINTBEGIN(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
#define DEADBYTE_DEFINE(Result, Name, Body, BodyInHost, Parameters, Arguments) \
  static DEADBYTE_COLD auto *hostVersionOf_##Name() {                          \
    static Result(*Known) Parameters;                                          \
    if (!loadRelaxed(Known))                                                   \
      storeRelaxed(Known,                                                      \
                   reinterpret_cast<decltype(Known)>(findInHost(#Name)));      \
    return loadRelaxed(Known);                                                 \
  }                                                                            \
  extern "C" Result own_##Name Parameters noexcept {                           \
    if (isGuest()) [[unlikely]]                                                \
      return hostVersionOf_##Name() Arguments;                                 \
    return Body(DEADBYTE_FOREIGN_CALLER, DEADBYTE_LIST Arguments);             \
  }                                                                            \
  DEADBYTE_EXPORT Result Name Parameters noexcept                              \
      __attribute__((weak, alias("own_" #Name)));                              \
  static DEADBYTE_INLINE Result enter_##Name(                                  \
      const Caller &By, Result(*Named) Parameters, DEADBYTE_LIST Parameters) { \
    if (Named != own_##Name || isGuest()) [[unlikely]]                         \
      return BodyInHost(By,                                                    \
                        Named == own_##Name ? hostVersionOf_##Name() : Named,  \
                        DEADBYTE_LIST Arguments);                              \
    return Body(By, DEADBYTE_LIST Arguments);                                  \
  }                                                                            \
  DEADBYTE_EXPORT Result __deadbyte_##Name(DEADBYTE_LIST Parameters,           \
                                           Result(*Named) Parameters) {        \
    return enter_##Name(DEADBYTE_CALLER, Named, DEADBYTE_LIST Arguments);      \
  }
DEADBYTE_ALLOCATORS(DEADBYTE_DEFINE)

#define DEADBYTE_QUICK(Result, Name, Parameters, Arguments, Shortcut)          \
  DEADBYTE_QUICK_ENTRY(Result, Name, Parameters, Arguments, enter_##Name,      \
                       Named == own_##Name && isKnownResident(), Shortcut)
DEADBYTE_QUICK(void *, malloc, (size_t Size), (Size),
               DEADBYTE_ALLOCATE_QUICKLY(Size, false, Family::Malloc))
DEADBYTE_QUICK(void *, calloc, (size_t Count, size_t Size), (Count, Size),
               DEADBYTE_ALLOCATE_QUICKLY(times(Count, Size), true,
                                         Family::Malloc))
DEADBYTE_QUICK(void *, realloc, (void *Block, size_t Size), (Block, Size),
               if (!Block)
                   DEADBYTE_ALLOCATE_QUICKLY(Size, false, Family::Malloc))
DEADBYTE_QUICK(void, free, (void *Block), (Block),
               DEADBYTE_RELEASE_QUICKLY(Block, Family::Malloc, Unstated))

// A program that wraps malloc reaches the allocator behind it by these names.
#define DEADBYTE_BEHIND(Name)                                                  \
  DEADBYTE_EXPORT decltype(own_##Name) __libc_##Name                           \
      __attribute__((weak, alias("own_" #Name)));
DEADBYTE_BEHIND(malloc)
DEADBYTE_BEHIND(free)
DEADBYTE_BEHIND(calloc)
DEADBYTE_BEHIND(realloc)
DEADBYTE_BEHIND(memalign)
DEADBYTE_BEHIND(valloc)
DEADBYTE_BEHIND(pvalloc)

// This heap has nothing to tune or to show. Without these, a static link would
// pull in glibc's allocator beside it.
DEADBYTE_REPLACEABLE int mallopt(int /*Which*/, int /*Value*/) noexcept {
  return 1;
}
DEADBYTE_REPLACEABLE int malloc_trim(size_t /*Slack*/) noexcept { return 0; }
DEADBYTE_REPLACEABLE struct mallinfo mallinfo() noexcept { return {}; }
DEADBYTE_REPLACEABLE struct mallinfo2 mallinfo2() noexcept { return {}; }
DEADBYTE_REPLACEABLE void malloc_stats() noexcept {}
DEADBYTE_REPLACEABLE int malloc_info(int /*Options*/, FILE * /*To*/) noexcept {
  return 0;
}
// NOLINTEND(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)

void deadbyte::forEachAllocator(
    FunctionRef<void(const char *, uintptr_t)> Visit) {
#define DEADBYTE_VISIT(Result, Name, ...)                                      \
  Visit(#Name, reinterpret_cast<uintptr_t>(own_##Name));
  DEADBYTE_ALLOCATORS(DEADBYTE_VISIT)
}

bool deadbyte::ownsMalloc() {
  if (isGuest())
    return false;
  static enum : unsigned char { Unasked, Yes, No } Answer;
  void *(*volatile Bound)(size_t) = malloc;
  if (Bound == own_malloc)
    return true;
  // The address may be that of a stub or a wrapper which leads here after all.
  if (Answer == Unasked) {
    void *Probe = Bound(1);
    Answer = spanAt(addressOf(Probe)) ? Yes : No;
    free(Probe);
  }
  return Answer == Yes;
}
