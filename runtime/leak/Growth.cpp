// Lists what has been allocated since a checkpoint and still lives.
#include "runtime/heap/Heap.h"
#include "runtime/leak/Exemptions.h"
#include "runtime/leak/LeakCheck.h"
#include "runtime/leak/Tally.h"
#include "runtime/platform/FreshStack.h"
#include "runtime/record/Sink.h"

#include <stdio.h>

// NOLINTNEXTLINE(misc-non-copyable-objects)
extern "C" FILE _IO_2_1_stdin_, _IO_2_1_stdout_;

namespace deadbyte::leak {

/// The first read or print allocates these, in whichever test it happens.
static bool isStandardBuffer(uintptr_t Address) {
  return Address == addressOf(_IO_2_1_stdin_._IO_buf_base) ||
         Address == addressOf(_IO_2_1_stdout_._IO_buf_base);
}

static void tallyLiveSince(uint64_t Checkpoint, Tally &Into) {
  auto Add = [&](const Block &Each) {
    if (Each.Serial >= Checkpoint && !(Each.Flags & IgnoredBlock) &&
        !isStandardBuffer(Each.Address) &&
        !wasAllocatedInPause(Each.Serial, Each.Allocated))
      Into.add(Verdict::Live, Each.Allocated, Each.Serial, Each.Size,
               [&] { return Each; });
  };
  UpperLocks Upper;
  Upper.lock();
  if (loadAcquire(PoolLeakObservers.ForEachLive))
    PoolLeakObservers.ForEachLive([&](const LivePoolBlock &Each) {
      if (!Each.Held)
        Add(Each.Facts);
    });
  lockHeap();
  forEachSpan([&](Span &Owner) {
    for (Slot Each{&Owner, 0}; Each.Index < Owner.SlotCount; ++Each.Index) {
      const Status Now = Each.meta().load();
      if (Now.State == LiveSlot && Each.serial(Now) >= Checkpoint &&
          static_cast<Family>(Now.From) != Family::Pool)
        Add(Each.block(Now));
    }
  });
  unlockHeap();
  Upper.unlock();
}

uint64_t reportLiveSince(uint64_t Checkpoint, size_t MostStacks) {
  uint64_t Count = 0;
  // On the program's stack, these addresses would hide leaks from later checks.
  runOnFreshStack([&] {
    Tally Live;
    tallyLiveSince(Checkpoint, Live);
    const ReportBatch Batch;
    size_t Shown = 0;
    for (const Group &Each : Live.finish()) {
      if (Shown++ < MostStacks)
        Live.send(Each, "on request", false);
      Count += Each.Own.Blocks;
    }
  });
  return Count;
}

} // namespace deadbyte::leak
