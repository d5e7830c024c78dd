#include "runtime/leak/LeakCheck.h"
#include "runtime/block/Serial.h"
#include "runtime/census/Census.h"
#include "runtime/leak/Exemptions.h"
#include "runtime/leak/Roots.h"
#include "runtime/leak/Scan.h"
#include "runtime/platform/FreshStack.h"
#include "runtime/record/Record.h"
#include "runtime/record/Sink.h"
#include "runtime/record/Turn.h"
#include "runtime/stack/Modules.h"

#include <errno.h>
#include <sys/auxv.h>

namespace deadbyte::leak {

/// One check runs at a time. Its lock comes before all others.
static constinit Mutex CheckLock;
static bool Enabled;
static bool IsPreloaded;
static bool AnyInstrumented;
static uint64_t FirstSerial = 1;
static uint64_t InheritedAllocations;
static constinit Map<bool, uint64_t> Reported;

/// Addresses set aside for the check at exit, which a program that has used up
/// all the rest would otherwise fail.
static constexpr size_t ReserveBytes = 8 * MiB;
static uintptr_t Reserve;

void enableChecks(bool Preloaded) {
  noteMainThread();
  IsPreloaded = Preloaded;
  Reserve = mapPages(ReserveBytes, Protection::None);
  Enabled = true;
}

void noteInstrumentedModule() { storeRelaxed(AnyInstrumented, true); }

void forgetParentsBlocks() {
  // Another thread may have been reporting.
  if (!holdsRuntimeLock())
    CheckLock = {};
  FirstSerial = serialCheckpoint();
  InheritedAllocations = allocationCount();
  Reported = {};
}

void UpperLocks::lock() {
  ExemptionLock.lock();
  // A pool tells the counts of a free while it holds its own lock.
  HasPools = loadAcquire(PoolLeakObservers.Lock);
  if (HasPools)
    PoolLeakObservers.Lock();
  HasCounts = loadAcquire(RefLeakObservers.Lock);
  if (HasCounts)
    RefLeakObservers.Lock();
}

void UpperLocks::unlock() const {
  if (HasCounts)
    RefLeakObservers.Unlock();
  if (HasPools)
    PoolLeakObservers.Unlock();
  ExemptionLock.unlock();
}

void noteNoVerdict(const char *What) {
  FixedOutput<200> Line;
  Line << "the leak check " << What;
  if (census::active())
    census::noteSwitchedOff("leak_check", Line.text());
  else
    ErrorOutput() << "deadbyte: note: " << Line.text() << '\n';
}

/// A prebuilt program that runs instrumented modules, such as an interpreter,
/// is not the subject. Its own leaks are those that pass through none of them.
static bool isHostsOwn(Site Where) {
  if (!IsPreloaded || !loadRelaxed(AnyInstrumented))
    return false;
  for (Frame Each : framesOf(Where))
    if (Each.Module >= 0 && moduleAt(Each.Module).Instrumented)
      return false;
  const int Program = findModule(getauxval(AT_ENTRY));
  return Program < 0 || !moduleAt(Program).Instrumented;
}

static void sendSummary(const Vector<Group> &Groups, Amount Reachable) {
  Amount Lost;
  Amount Held;
  Amount Possible;
  for (const Group &Each : Groups) {
    (Each.isDefinite() ? Lost : Possible).add(Each.Own);
    (Each.isDefinite() ? Held : Possible).add(Each.Held);
  }
  FixedOutput<256> Line;
  Line << "in all, " << Lost << " definitely lost, " << Held
       << " lost through those, " << Possible << " possibly lost and "
       << Reachable << " reachable";
  Record(Line.text()).send();
}

static Outcome report(ScanResult &Result, Moment When) {
  constexpr const char *Names[] = {"at exit", "on request", "on a signal"};
  const Vector<Group> &Groups = Result.Groups.finish();
  Outcome Found{0, Result.StillLost};
  if (Result.Failure)
    noteNoVerdict(Result.Failure);
  if (Result.HiddenByPause)
    census::noteSwitchedOff("ignored_block",
                            "__lsan_disable hid a block from the leak check");
  const ReportBatch Batch;
  const bool CountsPossible = census::active() && When == Moment::AtExit;
  bool AnySent = false;
  for (const Group &Each : Groups) {
    if (!Each.isDefinite() && !CountsPossible && !Settings.ShowPossibleLeaks)
      break;
    Result.Groups.send(Each, Names[static_cast<unsigned>(When)],
                       Each.isDefinite() || CountsPossible);
    Found.NewlyLost += Each.isDefinite() ? Each.Own.Blocks : 0;
    AnySent = true;
  }
  if (Result.Inspected)
    Found.NewlyLost += RefLeakObservers.ReportInspected();
  Found.AnyLost |= Found.NewlyLost != 0;
  if (AnySent && !census::active())
    sendSummary(Groups, Result.Reachable);
  else if (When == Moment::OnSignal && !Found.NewlyLost && !Result.Failure)
    Record("the leak check found nothing new").send();
  return Found;
}

static Outcome check(const ThreadView &Self, Moment When, bool CountsOnly) {
  const bool AtExit = When == Moment::AtExit;
  if (AtExit)
    if (const uintptr_t Spare =
            __atomic_exchange_n(&Reserve, 0, __ATOMIC_RELAXED))
      unmapPages(Spare, ReserveBytes);
  const int ProgramsError = errno;
  holdSignals();
  // Waiting here, a thread is still on its own stack for another's check.
  CheckLock.lock();
  Outcome Found;
  withFreshStack([&](uintptr_t Begin, uintptr_t End) {
    ScanResult Result;
    UpperLocks Upper;
    Upper.lock();
    scan({.Self = Self,
          .CheckStack = {Begin, End},
          .FirstSerial = FirstSerial,
          .AtExit = AtExit,
          .CountsOnly = CountsOnly,
          .WantsPossible =
              Settings.ShowPossibleLeaks || (AtExit && census::active()),
          .IsForeign = [](Site Where) { return isHostsOwn(Where); },
          .Reported = Reported},
         Result);
    Upper.unlock();
    Found = report(Result, When);
  });
  CheckLock.unlock();
  releaseSignals();
  errno = ProgramsError;
  return Found;
}

Outcome checkLeaks(const ThreadView &Self, Moment When) {
  if (!Enabled || !Settings.DetectLeaks ||
      (When == Moment::AtExit && allocationCount() == InheritedAllocations &&
       !RefLeakObservers.Inspect))
    return {};
  if (holdsRuntimeLock()) {
    noteNoVerdict("was not run: a signal had interrupted the allocator");
    return {};
  }
  return check(Self, When, false);
}

} // namespace deadbyte::leak

void deadbyte::inspectCounts() {
  using namespace leak;
  if (Enabled && Settings.DetectLeaks && !holdsRuntimeLock())
    callWithSavedRegisters(0, [](long, const SavedCall &Call) {
      check(ThreadView(Call), Moment::OnRequest, /*CountsOnly=*/true);
      return 0L;
    });
}
