#include "runtime/leak/OwnPages.h"
#include "runtime/platform/Linux.h"

#include <fcntl.h>

namespace deadbyte::leak {

static constexpr uint64_t Present = uint64_t{1} << 63;
static constexpr uint64_t Exclusive = uint64_t{1} << 56;

OwnPages::OwnPages(bool Known) {
  if (Known)
    File = systemCall(SYS_openat, AT_FDCWD, "/proc/self/pagemap",
                      O_RDONLY | O_CLOEXEC);
  // The page of this very object shows whether the answers mean anything.
  if (!failed(File) && !(flagsOf(addressOf(&File)) & Exclusive)) {
    systemCall(SYS_close, File);
    File = -1;
  }
}

OwnPages::~OwnPages() {
  if (!failed(File))
    systemCall(SYS_close, File);
}

uint64_t OwnPages::flagsOf(uintptr_t Address) {
  const uintptr_t Page = Address / pageSize();
  if (const uintptr_t Start = roundDown(Page, BatchPages);
      Start != BatchStart) {
    BatchStart = Start;
    if (systemCall(SYS_pread64, File, Batch, sizeof(Batch),
                   Start * sizeof(*Batch)) != sizeof(Batch))
      fillBytes(addressOf(Batch), sizeof(Batch), 0);
  }
  return Batch[Page % BatchPages];
}

bool OwnPages::mayBeAnyIn(Range Whole) {
  for (uintptr_t At = Whole.Begin; At < Whole.End; At += pageSize())
    if (failed(File) || (flagsOf(At) & (Present | Exclusive)) != Present)
      return true;
  return false;
}

} // namespace deadbyte::leak
