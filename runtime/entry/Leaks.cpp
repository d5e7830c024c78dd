// The calls of deadbyte.h and of LeakSanitizer's header, and the signal.
#include "runtime/entry/Leaks.h"
#include "runtime/block/LeakObservers.h"
#include "runtime/block/Serial.h"
#include "runtime/census/Census.h"
#include "runtime/entry/Exit.h"
#include "runtime/entry/Signals.h"
#include "runtime/leak/Exemptions.h"
#include "runtime/leak/LeakCheck.h"
#include "runtime/platform/Linux.h"
#include "runtime/record/Sink.h"

#include <string.h>
#include <time.h>

using namespace deadbyte;

/// Tells a signal that we put off from any other.
static constexpr int RetryValue = 0x2E72DEAD;

static bool retrySoon(int Signal) {
  sigevent Event{};
  Event.sigev_notify = SIGEV_SIGNAL;
  Event.sigev_signo = Signal;
  Event.sigev_value.sival_int = RetryValue;
  int Timer = 0;
  const itimerspec Soon{.it_interval = {}, .it_value = {0, 1000000}};
  return !systemCall(SYS_timer_create, CLOCK_MONOTONIC, &Event, &Timer) &&
         !systemCall(SYS_timer_settime, Timer, 0, &Soon, 0);
}

static void onLeakSignal(Claim &Held, siginfo_t &Info, ucontext_t &Context) {
  if (Info.si_code == SI_TIMER && Info.si_value.sival_int == RetryValue)
    systemCall(SYS_timer_delete, Info.si_timerid);
  // The program's handler waits too, or a signal that merged with the retry
  // would never reach it.
  if (holdsRuntimeLock() && retrySoon(signalOf(Held)))
    return;
  leak::checkLeaks(leak::ThreadView(Context), leak::Moment::OnSignal);
  runProgramsHandler(Held, Info, Context);
}

static bool isFreeForUse(int Signal) {
  constexpr uint64_t Taken =
      signalBit(SIGKILL) | signalBit(SIGSTOP) | signalBit(SIGSEGV) |
      signalBit(SIGBUS) | signalBit(SIGILL) | signalBit(SIGFPE) |
      signalBit(SIGTRAP) | signalBit(SIGABRT) | signalBit(BroadcastSignal - 1) |
      signalBit(BroadcastSignal);
  return !(signalBit(Signal) & Taken);
}

void deadbyte::watchLeakSignal() {
  Text Name = Settings.LeakCheckSignal;
  if (Name.empty())
    return;
  uint64_t Number = 0;
  Name.toNumber(Number);
  if (Name.startsWith("SIG"))
    Name = Name.dropFront(3);
  for (int Signal = 1; Signal < NSIG; ++Signal) {
    const char *Known = sigabbrev_np(Signal);
    if (isFreeForUse(Signal) &&
        (Number == static_cast<uint64_t>(Signal) || (Known && Name == Known))) {
      claimSignal(Signal, onLeakSignal, /*EvenIfIgnored=*/true);
      return;
    }
  }
  FixedOutput<200> Error;
  Error << "DEADBYTE_OPTIONS: bad value '" << Settings.LeakCheckSignal
        << "' for leak_check_signal: give the name or number of a signal that "
           "is free for use, such as 'USR1'";
  fatal(Error.text());
}

static leak::Outcome checkNow(const leak::SavedCall &Call) {
  return leak::checkLeaks(leak::ThreadView(Call), leak::Moment::OnRequest);
}

static void ignoreBlockAt(const volatile void *Address, const char *Why) {
  Block Found;
  if (!findBlock(addressOf(Address), Found) || !Found.Live)
    return;
  flagBlock(Found, IgnoredBlock);
  census::noteSwitchedOff("ignored_block", Why);
}

// NOLINTBEGIN(readability-identifier-naming)
DEADBYTE_EXPORT unsigned long deadbyte_check_leaks() {
  return leak::callWithSavedRegisters(0, [](long, const leak::SavedCall &Call) {
    return static_cast<long>(checkNow(Call).NewlyLost);
  });
}

DEADBYTE_EXPORT unsigned long long deadbyte_checkpoint() {
  const uint64_t Serial = serialCheckpoint();
  if (RefLeakObservers.Checkpoint)
    RefLeakObservers.Checkpoint(Serial);
  return Serial;
}

DEADBYTE_EXPORT unsigned long
deadbyte_report_since(unsigned long long Checkpoint) {
  const uint64_t Live = leak::reportLiveSince(Checkpoint);
  return Live + (RefLeakObservers.ReportDrift
                     ? RefLeakObservers.ReportDrift(Checkpoint)
                     : 0);
}

DEADBYTE_EXPORT void deadbyte_ignore_block(const volatile void *Address) {
  ignoreBlockAt(Address, "the program calls deadbyte_ignore_block");
}

DEADBYTE_REPLACEABLE void __lsan_ignore_object(const void *Address) {
  ignoreBlockAt(Address, "the program calls __lsan_ignore_object");
}

DEADBYTE_REPLACEABLE void __lsan_disable() { leak::pauseChecking(); }
DEADBYTE_REPLACEABLE void __lsan_enable() { leak::resumeChecking(); }

DEADBYTE_REPLACEABLE void __lsan_register_root_region(const void *Begin,
                                                      size_t Size) {
  leak::addRootRegion({addressOf(Begin), addressOf(Begin) + Size});
}

DEADBYTE_REPLACEABLE void __lsan_unregister_root_region(const void *Begin,
                                                        size_t Size) {
  leak::removeRootRegion({addressOf(Begin), addressOf(Begin) + Size});
}

DEADBYTE_REPLACEABLE int __lsan_do_recoverable_leak_check() {
  return static_cast<int>(
      leak::callWithSavedRegisters(0, [](long, const leak::SavedCall &Call) {
        return static_cast<long>(!isLeakCheckTurnedOff() &&
                                 checkNow(Call).AnyLost);
      }));
}

/// This takes the place of the check at exit.
DEADBYTE_REPLACEABLE void __lsan_do_leak_check() {
  leak::callWithSavedRegisters(0, [](long, const leak::SavedCall &Call) {
    if (takeLastLeakCheck() && checkNow(Call).AnyLost && !census::active())
      haltIfAsked();
    return 0L;
  });
}
// NOLINTEND(readability-identifier-naming)
