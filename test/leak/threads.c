// Other threads neither cause a false report nor notice the check.
// RUN: %deadbyte_cc -shared -fPIC -DLIBRARY %s -o %t.so
// RUN: %deadbyte_cc -O2 -pthread %s -o %t %t.so
// RUN: %python %S/../heap/Inputs/each_case.py %s %run %t
// RUN: %if native %{ %t sleeps_go_on 0 control 2>&1 | count 0 %}
// RUN: %if native %{ %t unstoppable 24 control 2>&1 | count 0 %}
// RUN: %if native %{ %t unstoppable 24 bug 2>&1 | FileCheck %s --check-prefix=UNSTOPPABLE %}
#define _GNU_SOURCE
#ifdef LIBRARY
#include <pthread.h>
#include <stdlib.h>
static void allocate(void) { free(malloc(3000000)); }
__attribute__((constructor)) static void watchFork(void) {
  pthread_atfork(allocate, allocate, allocate);
}
#else
#include "Inputs/leaks.h"
#include <assert.h>
#include <deadbyte.h>
#include <dlfcn.h>
#include <poll.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <sys/wait.h>

static void *volatile Global;

/// Its blocks are held by one another, and are often in the middle of a move.
static void *churn(void *Seed) {
  static const size_t Sizes[] = {16, 24, 500, 9000, 40000, 16, 24, 5000000};
  void **Holder = calloc(1, 16);
  sem_post(&Ready);
  for (unsigned State = (uintptr_t)Seed;;) {
    *Holder = malloc(Sizes[rand_r(&State) % 5]);
    Holder = realloc(Holder, Sizes[rand_r(&State) % 8]);
    free(*Holder);
  }
}
static void *freeArgument(void *Block) {
  free(Block);
  return NULL;
}
static void *startThreads(void *Unused) {
  for (pthread_t Thread;; pthread_join(Thread, NULL))
    pthread_create(&Thread, NULL, freeArgument, malloc(10));
}
static void *loadLibraries(void *Unused) {
  for (;;)
    dlclose(dlopen("libresolv.so.2", RTLD_NOW));
}
static void startBusyThreads(void) {
  pthread_t Thread;
  for (long I = 0; I < 2; ++I) {
    pthread_create(&Thread, NULL, churn, (void *)I);
    sem_wait(&Ready);
  }
  start(startThreads, 0, 0);
}

// CLEAN: busy_threads 40
CASE(busy_threads) {
  startBusyThreads();
  start(loadLibraries, 0, 0);
  for (long I = 0; I < Size; ++I)
    assert(deadbyte_check_leaks() == 0);
  _exit(0);
}

static void *forkOften(void *Times) {
  for (long I = 0; I < (long)Times; ++I) {
    pid_t Child = fork();
    if (!Child)
      exit(!(Global = malloc(100000)));
    int Status;
    assert(waitpid(Child, &Status, 0) == Child && Status == 0);
  }
  return NULL;
}
// CLEAN: fork_among_threads 5
CASE(fork_among_threads) {
  pthread_t Thread;
  pthread_create(&Thread, NULL, churn, NULL);
  forkOften((void *)Size);
}

static volatile int Sleeper;
static void *sleepOrAbort(void *Unused) {
  Sleeper = gettid();
  if (ThreadSize == 0)
    sleep(1000);
  else if (ThreadSize == 1)
    poll(NULL, 0, -1);
  else
    pause();
  abort();
}
static void startSleeper(long Way) {
  Sleeper = 0;
  start(sleepOrAbort, Way, 0);
  while (!Sleeper)
    sched_yield();
}
// CASE: sleeper_at_exit 0 1 2
// sleeper_at_exit: leak: 24 bytes
CASE(sleeper_at_exit) {
  startSleeper(Size);
  Global = fresh(24, Bug);
}

static void awaitSleep(void) {
  char Path[64], State = 0;
  snprintf(Path, sizeof(Path), "/proc/self/task/%d/stat", Sleeper);
  while (State != 'S') {
    FILE *File = fopen(Path, "r");
    fscanf(File, "%*d %*s %c", &State);
    fclose(File);
  }
}
CASE(sleeps_go_on) {
  for (long Way = 0; Way < 3; ++Way) {
    startSleeper(Way);
    awaitSleep();
  }
  Global = malloc(1);
  assert(deadbyte_check_leaks() == 0);
  awaitSleep();
}

// The C library broadcasts this with the signal that stops threads.
// CLEAN: set_user_after_check 0
CASE(set_user_after_check) {
  startAndAwait(churn, 0, 0);
  deadbyte_check_leaks();
  assert(setuid(getuid()) == 0);
}

static void *blockByRawCall(void *Unused) {
  uint64_t All = UINT64_MAX;
  syscall(SYS_rt_sigprocmask, SIG_SETMASK, &All, NULL, sizeof(All));
  void *volatile Held = malloc(8);
  rest();
  return Held;
}
// UNSTOPPABLE: deadbyte: note: the leak check is incomplete
CASE(unstoppable) {
  startAndAwait(blockByRawCall, 0, 0);
  Global = fresh(Size, Bug);
}

static void *exitAtOnce(void *Unused) { _exit(0); }
// CASE: racing_exits 24
// racing_exits: leak: 24 bytes
// racing_exits-NOT: leak:
CASE(racing_exits) {
  Global = fresh(Size, Bug);
  scrub();
  start(exitAtOnce, 0, 0);
  exitAtOnce(NULL);
}
#endif
