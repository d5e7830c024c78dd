// The operations that concern slots and large blocks together.
#include "runtime/block/PoolObservers.h"
#include "runtime/heap/Chunks.h"
#include "runtime/heap/Fill.h"
#include "runtime/heap/Heap.h"
#include "runtime/heap/Large.h"

namespace deadbyte {

void lockHeap() {
  ChunkLock.lock();
  LargeLock.lock();
}

bool tryLockHeap() {
  if (!ChunkLock.tryLock())
    return false;
  if (LargeLock.tryLock())
    return true;
  ChunkLock.unlock();
  return false;
}

void unlockHeap() {
  LargeLock.unlock();
  ChunkLock.unlock();
}

void forEachSpan(FunctionRef<void(Span &)> Visit) {
  forEachSlottedSpan(Visit);
  forEachLargeSpan(Visit);
}

void verifyHeap(const Occasion &When) {
  verifyHeap(When, [](const Span &) { return true; });
}

void verifyHeap(const Occasion &When, FunctionRef<bool(const Span &)> Wanted) {
  if (loadAcquire(PoolObservers.IsValidRange))
    PoolObservers.Verify(When);
  lockHeap();
  forEachSpan([&](Span &Each) {
    if (Each.IsLarge)
      verifyLarge(Each, When);
    else if (Wanted(Each))
      verifySpan(Each, When);
  });
  unlockHeap();
}

bool restorePoisonAt(uintptr_t Address) {
  const Span *Owner = spanAt(Address);
  return Owner &&
         (Owner->IsLarge ? restoreLargeAt(Address) : restoreChunkAt(Address));
}

} // namespace deadbyte
