#include "runtime/entry/Fork.h"
#include "runtime/block/Serial.h"
#include "runtime/census/Census.h"
#include "runtime/entry/Exit.h"
#include "runtime/entry/Malloc.h"
#include "runtime/heap/Heap.h"
#include "runtime/leak/LeakCheck.h"
#include "runtime/libc/Next.h"
#include "runtime/platform/Linux.h"
#include "runtime/record/Sink.h"

#include <fcntl.h>
#include <unistd.h>

using namespace deadbyte;

// NOLINTBEGIN(readability-identifier-naming)
using ForkHandler = void (*)();
extern "C" int __register_atfork(ForkHandler Before, ForkHandler InParent,
                                 ForkHandler InChild, void *Module);
extern "C" void _IO_list_lock();
extern "C" void _IO_list_unlock();
extern "C" void _IO_list_resetlock();
// NOLINTEND(readability-identifier-naming)

static constinit thread_local leak::UpperLocks Upper;
/// A signal handler may fork, while its thread holds some of the locks.
static constinit thread_local bool TookLocks;

static void lockAll() {
  TookLocks = !holdsRuntimeLock();
  if (!TookLocks)
    return;
  // The C library takes this next, and its holder may be waiting for a stream
  // whose holder allocates.
  _IO_list_lock();
  Upper.lock();
  ThreadListLock.lock();
  lockHeap();
  DepotLock.lock();
  InternalMemoryLock.lock();
}

static void unlockOurs() {
  InternalMemoryLock.unlock();
  DepotLock.unlock();
  unlockHeap();
  ThreadListLock.unlock();
  Upper.unlock();
}

static void afterForkInParent() {
  noteChild();
  if (!TookLocks)
    return;
  unlockOurs();
  _IO_list_unlock();
}

static void afterForkInChild() {
  if (TookLocks) {
    unlockOurs();
    _IO_list_resetlock();
  }
  claimProcess();
  forgetFindings();
  if (!ownsMalloc())
    return;
  leak::forgetParentsBlocks();
  census::afterFork(allocationCount());
}

DEADBYTE_ORIGINAL(originalRegister, __register_atfork, __register_atfork)

void deadbyte::watchFork() {
  static bool Watching;
  if (!__atomic_exchange_n(&Watching, true, __ATOMIC_RELAXED))
    originalRegister()(lockAll, afterForkInParent, afterForkInChild, nullptr);
}

#ifndef DEADBYTE_STATIC
/// This is behind pthread_atfork. Other handlers may allocate, so ours must be
/// the innermost, even if their library is initialised before the runtime.
// NOLINTNEXTLINE(readability-identifier-naming)
DEADBYTE_REPLACEABLE int __register_atfork(ForkHandler Before,
                                           ForkHandler InParent,
                                           ForkHandler InChild, void *Module) {
  watchFork();
  return originalRegister()(Before, InParent, InChild, Module);
}

/// The C library's own ends the parent by a call of _exit that we would miss.
DEADBYTE_REPLACEABLE int daemon(int KeepFolder, int KeepStreams) noexcept {
  const pid_t Child = fork();
  if (Child > 0)
    _exit(0);
  if (Child < 0 || setsid() < 0)
    return -1;
  if (!KeepFolder)
    systemCall(SYS_chdir, "/");
  if (KeepStreams)
    return 0;
  const int Null = open("/dev/null", O_RDWR);
  if (Null < 0)
    return -1;
  for (int Stream = STDIN_FILENO; Stream <= STDERR_FILENO; ++Stream)
    dup2(Null, Stream);
  if (Null > STDERR_FILENO)
    close(Null);
  return 0;
}
#endif
