#include "runtime/entry/Exit.h"
#include "runtime/block/Serial.h"
#include "runtime/census/Census.h"
#include "runtime/heap/Heap.h"
#include "runtime/leak/LeakCheck.h"
#include "runtime/leak/OwnPages.h"
#include "runtime/platform/FreshStack.h"
#include "runtime/platform/Linux.h"
#include "runtime/record/Sink.h"

#include <linux/futex.h>
#include <stdlib.h>

using namespace deadbyte;

// NOLINTBEGIN(readability-identifier-naming)
/// The C library passes the status to such a handler too.
extern "C" int __cxa_at_quick_exit(void (*Handler)(void *, int), void *Module);
/// A program written for LeakSanitizer may define this.
extern "C" __attribute__((weak, visibility("default"))) int
__lsan_is_turned_off();
// NOLINTEND(readability-identifier-naming)

static int OwnProcess;
static bool SharesOnlyWithAncestors;
static bool HadLastLeakCheck;
static constinit thread_local bool Exiting;

/// The first thread to exit decides the status. Any other waits for that.
enum Decision : unsigned char { Open, Pending, Made };
static uint32_t Progress;
static int FinalStatus;

void deadbyte::claimProcess() {
  SharesOnlyWithAncestors = OwnProcess != 0;
  OwnProcess = processId();
  Progress = Open;
  Exiting = HadLastLeakCheck = false;
}

void deadbyte::noteChild() { storeRelaxed(SharesOnlyWithAncestors, false); }

bool deadbyte::isOwnProcess() { return processId() == OwnProcess; }

/// These leak on purpose, and their status decides how a project is configured.
static bool isBuildSystemProbe() {
  const Text Path = programPath();
  Text Name = Path;
  while (Name.contains("/"))
    Name.takeUntil('/');
  return Name == "conftest" || Name.startsWith("cmTC_") ||
         Path.contains("/meson-private/");
}

bool deadbyte::isLeakCheckTurnedOff() {
  if (!__lsan_is_turned_off || !__lsan_is_turned_off())
    return false;
  census::noteSwitchedOff("leak_check", "__lsan_is_turned_off says so");
  return true;
}

bool deadbyte::takeLastLeakCheck() {
  if (__atomic_exchange_n(&HadLastLeakCheck, true, __ATOMIC_RELAXED) ||
      isLeakCheckTurnedOff())
    return false;
  if (!isBuildSystemProbe())
    return true;
  census::noteSwitchedOff("leak_check", "it is a build system's probe");
  return false;
}

/// A child need not read the gigabytes that it has inherited and left alone.
/// Inlined, its large frame would be on the stack of whoever exits.
static __attribute__((noinline)) void verifyAtExit() {
  leak::OwnPages Written(/*Known=*/SharesOnlyWithAncestors);
  verifyHeap({"at exit"}, [&](const Span &Each) {
    return Written.mayBeAnyIn({Each.Base, Each.Base + Each.Bytes});
  });
}

static int statusAfterChecks(int Status, const leak::ThreadView &Self) {
  // Halting would lose what the program has buffered in its streams.
  const bool Halts = Settings.HaltOnError;
  Settings.HaltOnError = false;
  runOnFreshStack([] { verifyAtExit(); });
  Settings.HaltOnError = Halts;
  if ((!Halts || !foundMemoryError()) && takeLastLeakCheck())
    leak::checkLeaks(Self, leak::Moment::AtExit);
  // A census judges leaks itself, and a failure of the program's own stands.
  const bool Fails =
      findingCount() &&
      (foundMemoryError() || (!census::active() && !(Status & 0xFF)));
  if (!Fails)
    return Status;
  runDeathCallback();
  return FindingExitStatus;
}

/// Returns the status with which the process should end.
static int finish(int Status, const leak::ThreadView &Self) {
  if (Exiting || !isOwnProcess())
    return Status;
  Exiting = true;
  uint32_t Seen = Open;
  if (holdsRuntimeLock()) {
    leak::noteNoVerdict("was not run: a signal had interrupted the allocator");
    Status = foundMemoryError() ? FindingExitStatus : Status;
  } else if (__atomic_compare_exchange_n(&Progress, &Seen, Pending, false,
                                         __ATOMIC_ACQUIRE, __ATOMIC_ACQUIRE)) {
    FinalStatus = Status = statusAfterChecks(Status, Self);
  } else {
    while (loadAcquire(Progress) != Made)
      systemCall(SYS_futex, &Progress, FUTEX_WAIT_PRIVATE, Pending, 0);
    return FinalStatus;
  }
  census::finish({.Status = Status, .Allocations = allocationCount()});
  storeRelease(Progress, Made);
  systemCall(SYS_futex, &Progress, FUTEX_WAKE_PRIVATE, INT32_MAX);
  return Status;
}

/// A handler may call its exit function again: the C library then goes on with
/// the remaining handlers and its streams, and ends with the new status.
template <void (*Exit)(int) noexcept>
static long finishInHandler(long Status, const leak::SavedCall &Call) {
  const leak::ExitingThread Self(Call, reinterpret_cast<uintptr_t>(Exit));
  const int Final = finish(static_cast<int>(Status), Self.view());
  if (Final != Status)
    Exit(Final);
  return 0;
}

static void atExit(int Status, void * /*Unused*/) {
  leak::callWithSavedRegisters(Status, finishInHandler<exit>);
}

static void atQuickExit(void * /*Unused*/, int Status) {
  leak::callWithSavedRegisters(Status, finishInHandler<quick_exit>);
}

/// Whether the handler that runs all destructors was registered before us.
static bool StartedLate;

void deadbyte::watchExit(bool Late) {
  StartedLate = Late;
  if (!Late)
    on_exit(atExit, nullptr);
  __cxa_at_quick_exit(atQuickExit, nullptr);
}

/// A handler that is added now runs when all destructors have.
__attribute__((destructor)) static void watchExitLate() {
  if (StartedLate)
    on_exit(atExit, nullptr);
}

static long finishAtOnce(long Status, const leak::SavedCall &Call) {
  endProcess(finish(static_cast<int>(Status), leak::ThreadView(Call)));
}

// The assembler names keep the compiler from knowing that these never return,
// for then it would not end them in a jump.
DEADBYTE_REPLACEABLE long exitAtOnce(int Status) asm("_exit");
DEADBYTE_REPLACEABLE long exitAtOnceInC(int Status) asm("_Exit");

long exitAtOnce(int Status) {
  return leak::callWithSavedRegisters(Status, finishAtOnce);
}
long exitAtOnceInC(int Status) {
  return leak::callWithSavedRegisters(Status, finishAtOnce);
}
