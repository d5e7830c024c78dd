// The malloc family, twice over. Prebuilt code reaches the usual names. For
// instrumented code the plugin calls __deadbyte_NAME, and adds the function
// that the source named as the last argument. That one runs instead when it is
// not ours: in a host that keeps its own heap, or under the linker's --wrap.
#include "runtime/entry/Malloc.h"
#include "runtime/heap/Heap.h"
#include "runtime/platform/Linux.h"

#include <errno.h>
#include <malloc.h>
#include <stdlib.h>

using namespace deadbyte;

static DEADBYTE_INLINE void *orOutOfMemory(void *Block) {
  if (!Block) [[unlikely]]
    errno = ENOMEM;
  return Block;
}

/// A product that wraps becomes a size that cannot be met.
static size_t productOf(size_t Count, size_t Size) {
  size_t Product = 0;
  return __builtin_mul_overflow(Count, Size, &Product) ? SIZE_MAX : Product;
}

static DEADBYTE_INLINE void *doMalloc(const Caller &By, size_t Size) {
  return orOutOfMemory(allocate(Size, Family::Malloc, By));
}

static DEADBYTE_INLINE void doFree(const Caller &By, void *Block) {
  if (Block)
    release(Block, Family::Malloc, By);
}

static void *doCalloc(const Caller &By, size_t Count, size_t Size) {
  return orOutOfMemory(
      allocateCleared(productOf(Count, Size), Family::Malloc, By));
}

static void *doRealloc(const Caller &By, void *Block, size_t Size) {
  if (!Block)
    return doMalloc(By, Size);
  if (Size)
    return orOutOfMemory(reallocate(Block, Size, By));
  doFree(By, Block);
  return nullptr;
}

static void *doReallocArray(const Caller &By, void *Block, size_t Count,
                            size_t Size) {
  return doRealloc(By, Block, productOf(Count, Size));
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

#define DEADBYTE_LIST(...) __VA_ARGS__
// The hidden alias is our definition, whichever one the public name binds to.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define DEADBYTE_ALLOCATOR(Result, Name, Body, Parameters, Arguments)          \
  extern "C" Result own_##Name Parameters noexcept {                           \
    return Body(DEADBYTE_FOREIGN_CALLER, DEADBYTE_LIST Arguments);             \
  }                                                                            \
  DEADBYTE_EXPORT Result Name Parameters noexcept                              \
      __attribute__((weak, alias("own_" #Name)));                              \
  DEADBYTE_EXPORT Result __deadbyte_##Name(DEADBYTE_LIST Parameters,           \
                                           Result(*Named) Parameters) {        \
    if (Named != own_##Name) [[unlikely]]                                      \
      return Named Arguments;                                                  \
    return Body(DEADBYTE_CALLER, DEADBYTE_LIST Arguments);                     \
  }
// NOLINTEND(bugprone-macro-parentheses)

// NOLINTBEGIN(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
DEADBYTE_ALLOCATOR(void *, malloc, doMalloc, (size_t Size), (Size))
DEADBYTE_ALLOCATOR(void, free, doFree, (void *Block), (Block))
DEADBYTE_ALLOCATOR(void *, calloc, doCalloc, (size_t Count, size_t Size),
                   (Count, Size))
DEADBYTE_ALLOCATOR(void *, realloc, doRealloc, (void *Block, size_t Size),
                   (Block, Size))
DEADBYTE_ALLOCATOR(void *, reallocarray, doReallocArray,
                   (void *Block, size_t Count, size_t Size),
                   (Block, Count, Size))
DEADBYTE_ALLOCATOR(void *, memalign, doMemalign,
                   (size_t Alignment, size_t Size), (Alignment, Size))
DEADBYTE_ALLOCATOR(void *, aligned_alloc, doMemalign,
                   (size_t Alignment, size_t Size), (Alignment, Size))
DEADBYTE_ALLOCATOR(int, posix_memalign, doPosixMemalign,
                   (void **Result, size_t Alignment, size_t Size),
                   (Result, Alignment, Size))
DEADBYTE_ALLOCATOR(void *, valloc, doValloc, (size_t Size), (Size))
DEADBYTE_ALLOCATOR(void *, pvalloc, doPvalloc, (size_t Size), (Size))

DEADBYTE_REPLACEABLE size_t malloc_usable_size(void *Block) noexcept {
  return sizeOfBlock(Block);
}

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

bool deadbyte::ownsMalloc() {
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
