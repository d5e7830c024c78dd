// The calls that take memory from under a pool. Prebuilt code reaches the usual
// names. Modules with pools call __deadbyte_NAME, which leads here in a host
// that loaded them late, too.
#include "runtime/block/PoolObservers.h"
#include "runtime/platform/Linux.h"
#include "runtime/pool/linux/Memory.h"

#include <errno.h>
#include <stdarg.h>
#include <sys/mman.h>

using namespace deadbyte;
using namespace deadbyte::pool;

static long withErrno(long Result) {
  if (!failed(Result))
    return Result;
  errno = static_cast<int>(-Result);
  return -1;
}

/// The records go first, because they need the bytes. So a call that will fail
/// for its address is left out.
static void before(void (*Act)(uintptr_t, uintptr_t), void *Pages,
                   size_t Size) {
  if (loadAcquire(PoolObservers.IsValidRange) &&
      addressOf(Pages) % pageSize() == 0)
    Act(addressOf(Pages), addressOf(Pages) + roundUp(Size, pageSize()));
}

static void drop(uintptr_t Begin, uintptr_t End) { dropMemory(Begin, End); }

DEADBYTE_EXPORT int __deadbyte_munmap(void *Pages, size_t Size) noexcept {
  before(drop, Pages, Size);
  return withErrno(systemCall(SYS_munmap, Pages, Size));
}

DEADBYTE_EXPORT int __deadbyte_mprotect(void *Pages, size_t Size,
                                        int Access) noexcept {
  if (!(Access & PROT_WRITE))
    before(distrustMemory, Pages, Size);
  return withErrno(systemCall(SYS_mprotect, Pages, Size, Access));
}

DEADBYTE_EXPORT void *__deadbyte_mremap(void *Pages, size_t OldSize,
                                        size_t Size, int Flags, ...) noexcept {
  void *Target = nullptr;
  if (Flags & MREMAP_FIXED) {
    va_list Rest;
    va_start(Rest, Flags);
    Target = va_arg(Rest, void *);
    va_end(Rest);
    before(drop, Target, Size);
  }
  size_t Kept = Flags ? 0 : min(roundUp(Size, pageSize()), OldSize);
  before(drop, static_cast<char *>(Pages) + Kept, OldSize - Kept);
  return pointerTo(
      withErrno(systemCall(SYS_mremap, Pages, OldSize, Size, Flags, Target)));
}

/// Only modules with pools call this one.
DEADBYTE_EXPORT void *__deadbyte_mmap(void *Pages, size_t Size, int Access,
                                      int Flags, int File, off_t Offset) {
  if (Flags & MAP_FIXED)
    before(drop, Pages, Size);
  return mmap(Pages, Size, Access, Flags, File, Offset);
}

#define DEADBYTE_STANDS_FOR(Name)                                              \
  DEADBYTE_EXPORT decltype(__deadbyte_##Name) Name                             \
      __attribute__((weak, alias("__deadbyte_" #Name)));
DEADBYTE_STANDS_FOR(munmap)
DEADBYTE_STANDS_FOR(mprotect)
DEADBYTE_STANDS_FOR(mremap)

__attribute__((constructor(101))) static void checkWhoUnmaps() {
  int (*volatile Bound)(void *, size_t) = munmap;
  SeesUnmapping = Bound == __deadbyte_munmap;
}
