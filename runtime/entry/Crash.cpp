#include "runtime/entry/Crash.h"
#include "runtime/block/Faults.h"
#include "runtime/block/LeakObservers.h"
#include "runtime/block/Serial.h"
#include "runtime/census/Census.h"
#include "runtime/entry/Diagnosis.h"
#include "runtime/entry/Exit.h"
#include "runtime/entry/Signals.h"
#include "runtime/entry/Threads.h"
#include "runtime/heap/Heap.h"
#include "runtime/leak/Registers.h"
#include "runtime/platform/FreshStack.h"
#include "runtime/platform/Thread.h"
#include "runtime/record/Sink.h"
#include "runtime/record/Turn.h"

namespace deadbyte {

/// The signal of which this thread is dying.
static constinit thread_local int Dying;
static int CrashedProcess;

/// Ends the process if the fault is the heap's: there is no going on from it.
static void report(const siginfo_t &Info, const ucontext_t &Context) {
  Diagnosis Found;
  diagnose(Info, Context, Found);
  {
    Record Finding(Found.Which, Found.Line.text());
    const FullStack Stack(leak::interruptedAt(Context), /*Interrupted=*/true,
                          leak::linkRegister(Context));
    Finding.threadAt(thisThread().Number, Stack.frames());
    if (Found.Address)
      Finding.add("address#", Found.Address);
    if (Found.Which == Kind::Crash)
      Finding.add("signal#", Info.si_signo);
    if (Found.Subject.Heap)
      addBlock(Finding, Found.Subject);
    Finding.send();
  }
  if (Found.Which != Kind::Crash)
    endWithFinding();
}

static void lastWords(const siginfo_t &Info, const ucontext_t &Context) {
  // A program that aborts has said why itself, but a policy needs the stack.
  if (Info.si_signo != SIGABRT || census::active())
    report(Info, Context);
  if (RefLeakObservers.Dying && !holdsRuntimeLock() && isOwnProcess()) {
    Caller From = leak::interruptedAt(Context);
    ++From.ReturnAddress;
    RefLeakObservers.Dying(Info.si_signo, From);
  }
  if (findingCount())
    runDeathCallback();
}

static void onFatalSignal(Claim &Held, siginfo_t &Info, ucontext_t &Context) {
  const int Signal = signalOf(Held);
  if (Signal == SIGSEGV && Info.si_code > 0 &&
      restorePoisonAt(addressOf(Info.si_addr)))
    return;
  // Only a signal that was sent can be ignored; a fault would come again.
  if (Signal == SIGSEGV && Info.si_code <= 0 && programIgnores(Held))
    return;
  if (!Dying && !followedFillPointer(Info, Context) &&
      runProgramsHandler(Held, Info, Context))
    return;
  if (!Dying) {
    Dying = Signal;
    holdSignals();
    // The first thread to fault speaks for all.
    const int Self = processId();
    while (__atomic_exchange_n(&CrashedProcess, Self, __ATOMIC_RELAXED) == Self)
      systemCall(SYS_ppoll, 0, 0, 0, 0);
    runOnFreshStack([&] { lastWords(Info, Context); });
    releaseSignals();
  }
  census::finish({.Signal = Dying, .Allocations = allocationCount()});
  dieOnReturn(Dying, Context);
  // A child of vfork has been using its parent's variable.
  Dying = 0;
}

void watchCrashes() {
  claimFaults(onFatalSignal);
  constexpr int Signals[] = {SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGABRT};
  for (int Signal : Signals)
    claimSignal(Signal, onFatalSignal);
  provideSignalStacks();
}

} // namespace deadbyte
