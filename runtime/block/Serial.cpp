#include "runtime/block/Serial.h"
#include "runtime/record/Record.h"

namespace deadbyte {

static uintptr_t LastSerial;

DEADBYTE_COLD void breakHere(uintptr_t Serial, const Caller &From) {
  if (stopInDebugger())
    return;
  Headline Line;
  Line.format("block #%u is allocated here", Serial);
  Record(Line.text()).caller(From).send();
}

static uintptr_t applyOptions(uintptr_t Serial, const Caller &From) {
  if (Serial == Settings.BreakOnSerial)
    (IsHosted ? breakHere : SerialObservers.Break)(Serial, From);
  return Serial == Settings.FailOnSerial ? 0 : Serial;
}

#ifdef __linux__
static uintptr_t LastCheckpoint;
/// Serials that threads drew and then had to drop at a checkpoint.
static uintptr_t Dropped;

/// Only a thread that has shown itself busy gets a run, so that small programs
/// number their blocks in order across threads.
static void drawRun(ThreadState &Thread) {
  constexpr uintptr_t LongestRun = 1024;
  uintptr_t Run = min((Thread.SerialsDrawn / LongestRun) + 1, LongestRun);
  fetchAdd(Dropped, Thread.SerialRunEnd - Thread.NextSerial);
  Thread.NextSerial = fetchAdd(LastSerial, Run) + 1;
  Thread.SerialRunEnd = Thread.NextSerial + Run;
  Thread.SerialsDrawn += Run;
}

uintptr_t drawSerials(ThreadState &Thread, const Caller &From) {
  if (Thread.NextSerial == Thread.SerialRunEnd ||
      Thread.NextSerial < loadRelaxed(LastCheckpoint))
    drawRun(Thread);
  uintptr_t Serial = Thread.NextSerial++;
  // The fast path ends short of a watched serial, so that it comes through
  // here.
  uintptr_t Limit = Thread.SerialRunEnd;
  if (Settings.BreakOnSerial > Serial)
    Limit = min(Limit, Settings.BreakOnSerial);
  if (Settings.FailOnSerial > Serial)
    Limit = min(Limit, Settings.FailOnSerial);
  storeRelaxed(Thread.SerialLimit, Limit);
  return applyOptions(Serial, From);
}

uintptr_t serialCheckpoint() {
  // Hand back the rest of our own run if it is the latest, to leave no gap.
  ThreadState &Thread = thisThread();
  uintptr_t Expected = Thread.SerialRunEnd - 1;
  if (__atomic_compare_exchange_n(&LastSerial, &Expected, Thread.NextSerial - 1,
                                  false, __ATOMIC_RELAXED, __ATOMIC_RELAXED))
    Thread.SerialRunEnd = Thread.NextSerial;
  uintptr_t Checkpoint = loadRelaxed(LastSerial) + 1;
  storeRelaxed(LastCheckpoint, Checkpoint);
  for (ThreadState *Each = firstThread(); Each; Each = Each->Next)
    storeRelaxed(Each->SerialLimit, 0);
  return Checkpoint;
}

uintptr_t allocationCount() {
  uintptr_t Unused = loadRelaxed(Dropped);
  for (const ThreadState *Each = firstThread(); Each; Each = Each->Next)
    Unused += Each->SerialRunEnd - Each->NextSerial;
  uintptr_t Drawn = loadRelaxed(LastSerial);
  return Drawn - min(Drawn, Unused);
}
#else
uintptr_t drawSerials(ThreadState & /*Thread*/, const Caller &From) {
  return applyOptions(++LastSerial, From);
}

uintptr_t serialCheckpoint() { return LastSerial + 1; }
#endif

} // namespace deadbyte
