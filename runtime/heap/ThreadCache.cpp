#include "runtime/heap/ThreadCache.h"
#include "runtime/heap/Limits.h"
#include "runtime/platform/Environment.h"

namespace deadbyte {

static size_t bytesInBatch() { return min(quarantineBudget() / 16, 256 * KiB); }

static void startBatch(HeapCache &Cache) {
  Cache.BytesToFlush = bytesInBatch();
  Cache.NextGroup = Cache.Groups;
  for (FreedGroup *&Each : Cache.LatestGroup)
    Each = &Cache.NoGroup;
}

HeapCache &createCache(ThreadState &Thread) {
  loadOptions();
  auto *Made = allocateZeroed<HeapCache>();
  startBatch(*Made);
  return *(Thread.Heap = Made);
}

void HeapCache::flush() {
  if (NextGroup != Groups)
    quarantineSlots(Groups, NextGroup - Groups, bytesInBatch() - BytesToFlush);
  startBatch(*this);
}

bool HeapCache::refill(unsigned Class) {
  constexpr size_t MostBytes = 16 * KiB;
  return reserveSlots(Class, max<size_t>(MostBytes / slotOfClass(Class), 1),
                      Reserved[Class]);
}

} // namespace deadbyte
