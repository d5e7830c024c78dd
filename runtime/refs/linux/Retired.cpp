// The logs of the latest objects to die.
#include "runtime/refs/Events.h"
#include "runtime/refs/linux/Cells.h"

namespace deadbyte::refs {

namespace {
struct Retired {
  uintptr_t Key;
  uint32_t Id;
  uint32_t Bytes;
};
} // namespace

static constexpr size_t Places = 1U << 14;
static constexpr size_t Budget = 4 * MiB;

static Retired *Queue;
static size_t Oldest;
static size_t Next;
static size_t Bytes;

void retire(uintptr_t Key, History Own) {
  Retired Added{Key, Own.Id, static_cast<uint32_t>(bytesOf(Own))};
  Locked Hold(TablesLock);
  if (!Queue) [[unlikely]]
    Queue = allocateZeroed<Retired>(Places);
  while (Next - Oldest == Places || Bytes > Budget) {
    Retired Evicted = Queue[Oldest++ % Places];
    Bytes -= Evicted.Bytes;
    if (Retired Soon = Queue[(Oldest + 4) % Places]; Soon.Id) {
      __builtin_prefetch(&Logs[Soon.Id]);
      prefetchEntry(Soon.Key);
    }
    if (detachDeadLog(Evicted.Key, Evicted.Id))
      freeLog(Evicted.Id);
  }
  Queue[Next++ % Places] = Added;
  Bytes += Added.Bytes;
}

} // namespace deadbyte::refs
