// What happens when the runtime is loaded, when an instrumented module is, and
// around fork. The heap does not wait for any of it: it starts on first use.
#include "abi/ModuleInfo.h"
#include "runtime/block/Serial.h"
#include "runtime/census/Census.h"
#include "runtime/entry/Malloc.h"
#include "runtime/heap/Heap.h"
#include "runtime/platform/Environment.h"
#include "runtime/platform/Linux.h"
#include "runtime/record/Sink.h"
#include "runtime/stack/Modules.h"

#include <pthread.h>

using namespace deadbyte;

static void lockAll() {
  ThreadListLock.lock();
  lockHeap();
  DepotLock.lock();
  InternalMemoryLock.lock();
}

static void unlockAll() {
  InternalMemoryLock.unlock();
  DepotLock.unlock();
  unlockHeap();
  ThreadListLock.unlock();
}

static void afterForkInChild() {
  unlockAll();
  forgetFindings();
  if (ownsMalloc())
    census::afterFork(allocationCount());
}

// In a static link, this priority runs before the program's own constructors.
__attribute__((constructor(101))) static void
start(int /*Count*/, char **Arguments, char **Environment) {
  loadOptions();
  census::join(Arguments, Environment);
  pthread_atfork(lockAll, unlockAll, afterForkInChild);
}

DEADBYTE_EXPORT void __deadbyte_register_v1(const ModuleInfo *Info) {
  int Index = findModule(addressOf(Info));
  if (Index >= 0)
    moduleAt(Index).Instrumented = true;
  census::noteModule(*Info);
}
