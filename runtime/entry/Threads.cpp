#include "runtime/entry/Threads.h"
#include "runtime/entry/Signals.h"
#include "runtime/heap/Large.h"
#include "runtime/leak/Exemptions.h"
#include "runtime/libc/Next.h"
#include "runtime/platform/Linux.h"
#include "runtime/platform/Thread.h"
#include "runtime/stack/Modules.h"
#include "runtime/stack/TracedStack.h"

#include <errno.h>
#include <gnu/libc-version.h>
#include <linux/futex.h>
#include <pthread.h>
#include <threads.h>

using namespace deadbyte;

static bool Providing;

static void provideSignalStack() {
  // Large enough for the program's handlers, and for a mapping of its own, of
  // which only the pages in use cost memory.
  constexpr size_t Bytes = 260 * KiB;
  stack_t Stack{};
  systemCall(SYS_sigaltstack, 0, &Stack);
  if (!(Stack.ss_flags & SS_DISABLE))
    return;
  void *&Memory = thisThread().SignalStack;
  if (!Memory && !(Memory = tryAllocateInternal(Bytes)))
    return;
  Stack = {.ss_sp = Memory, .ss_flags = 0, .ss_size = Bytes};
  systemCall(SYS_sigaltstack, &Stack, 0);
}

void deadbyte::provideSignalStacks() {
  Providing = true;
  provideSignalStack();
}

namespace {
struct Launch {
  void *(*Routine)(void *);
  /// Stands in for Routine in a thread from thrd_create.
  thrd_start_t StandardRoutine;
  void *Argument;
  uint64_t Mask = PretendedMask;
  /// Set while the record is on the stack of a creator that waits for it to be
  /// read, for want of other memory.
  uint32_t Lent = 0;
};
} // namespace

static void forget(Launch *Done) {
  leak::removeRootRegion(leak::rangeOf(Done->Argument));
  freeZeroed(Done);
}

static void *startThread(void *Passed) {
  // The argument is the thread's for as long as it runs, even if the optimiser
  // has seen that it will not be freed.
  const Launch Own = *static_cast<Launch *>(Passed);
  keepAlive(Own.Argument);
  PretendedMask = Own.Mask;
  StartingFrame = addressOf(__builtin_frame_address(0));
  if (Own.Lent) {
    uint32_t &Lent = static_cast<Launch *>(Passed)->Lent;
    storeRelease(Lent, 0);
    systemCall(SYS_futex, &Lent, FUTEX_WAKE_PRIVATE, 1);
  } else {
    forget(static_cast<Launch *>(Passed));
  }
  if (Providing && !Own.Lent)
    provideSignalStack();
  void *Result = Own.Routine ? Own.Routine(Own.Argument)
                             : pointerTo(Own.StandardRoutine(Own.Argument));
  keepAlive(Own.Argument);
  return Result;
}

// NOLINTBEGIN(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
DEADBYTE_ORIGINAL(originalCreate, pthread_create, __pthread_create)

static int create(pthread_t *Thread, const pthread_attr_t *Attributes,
                  Launch &Passed) {
  const int Error = originalCreate()(Thread, Attributes, startThread, &Passed);
  if (Error != EAGAIN && Error != ENOMEM)
    return Error;
  // The quarantine may hold the addresses that a stack needs.
  drainLarge();
  return originalCreate()(Thread, Attributes, startThread, &Passed);
}

static int launchAndWait(pthread_t *Thread, const pthread_attr_t *Attributes,
                         Launch Wanted) {
  Wanted.Lent = 1;
  const int Error = create(Thread, Attributes, Wanted);
  while (!Error && loadAcquire(Wanted.Lent))
    systemCall(SYS_futex, &Wanted.Lent, FUTEX_WAIT_PRIVATE, 1, 0);
  return Error;
}

static int launch(pthread_t *Thread, const pthread_attr_t *Attributes,
                  const Launch &Wanted) {
  auto *Passed = static_cast<Launch *>(tryAllocateInternal(sizeof(Launch)));
  if (!Passed)
    return launchAndWait(Thread, Attributes, Wanted);
  *Passed = Wanted;
  leak::addRootRegion(leak::rangeOf(Passed->Argument));
  keepAlive(Wanted.Argument);
  const int Error = create(Thread, Attributes, *Passed);
  if (Error)
    forget(Passed);
  return Error;
}

DEADBYTE_REPLACEABLE int pthread_create(pthread_t *Thread,
                                        const pthread_attr_t *Attributes,
                                        void *(*Routine)(void *),
                                        void *Argument) noexcept {
  if (!Providing)
    return originalCreate()(Thread, Attributes, Routine, Argument);
  return launch(Thread, Attributes, {Routine, nullptr, Argument});
}

/// The C library's own does not come through pthread_create.
DEADBYTE_REPLACEABLE int thrd_create(thrd_t *Thread, thrd_start_t Routine,
                                     void *Argument) {
#ifndef DEADBYTE_STATIC
  // Another library's does, and may have its own results.
  static decltype(thrd_create) *Next;
  if (findModule(reinterpret_cast<uintptr_t>(
          libc::findNextOnce(Next, "thrd_create"))) !=
      findModule(reinterpret_cast<uintptr_t>(&gnu_get_libc_version)))
    return Next(Thread, Routine, Argument);
#endif
  const int Error = launch(Thread, nullptr, {nullptr, Routine, Argument});
  if (!Error)
    return thrd_success;
  return Error == ENOMEM ? thrd_nomem : thrd_error;
}

// NOLINTEND(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
