#include "runtime/heap/ThreadCache.h"
#include "runtime/heap/Limits.h"
#include "runtime/platform/Environment.h"

namespace deadbyte {

HeapCache &createCache(ThreadState &Thread) {
  loadOptions();
  Thread.Heap = allocateZeroed<HeapCache>();
  Thread.Heap->FlushBytes = min(quarantineBudget() / 16, 256 * KiB);
  return *Thread.Heap;
}

void HeapCache::flush() {
  if (GroupCount)
    quarantineSlots(Groups, GroupCount, FreedBytes);
  GroupCount = 0;
  FreedBytes = 0;
}

bool HeapCache::refill(unsigned Class) {
  constexpr size_t MostBytes = 16 * KiB;
  return reserveSlots(Class, max<size_t>(MostBytes / slotOfClass(Class), 1),
                      Reserved[Class]);
}

} // namespace deadbyte
