// Where the kernel or the C library would block or ignore SIGSEGV, a use of freed
// pages is still reported, and the program sees what it would without deadbyte.
// REQUIRES: native
// RUN: %deadbyte_cc -O2 -pthread %s -o %t
// RUN: %deadbyte_cc -O2 -pthread -D_FORTIFY_SOURCE=2 %s -o %t.fortified
// RUN: %deadbyte_cc -O2 -pthread -static -DSTATIC %s -o %t.static
// RUN: %clang -O2 -pthread %s -o %t.plain
// RUN: %python %S/../heap/Inputs/each_case.py %s %t
// RUN: %python %S/../heap/Inputs/each_case.py %s %t.fortified
// RUN: %python %S/../heap/Inputs/each_case.py %s %t.static
// RUN: %t.plain sent_in_handler 0 control
// RUN: %t.plain handler_is_left 0 control
// RUN: %t.plain handler_is_left 1 control
// RUN: %t.plain during_system 0 control
// RUN: %python %S/Inputs/outcome.py %t.plain fault_in_handler 0 bug | FileCheck %s --check-prefix=TWICE
// RUN: %python %S/Inputs/outcome.py %t fault_in_handler 0 bug | FileCheck %s --check-prefixes=TWICE,CRASH
#define _GNU_SOURCE
#include "../heap/Inputs/cases.h"
#include <assert.h>
#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <time.h>
#include <unistd.h>

// A volatile access would ask the metadata, and not fault.
static char *volatile Block;
static volatile char *volatile Null;
static volatile int Calls;

static void prepare(int Bug) {
  Block = malloc(5000000);
  if (Bug)
    free(Block);
}
static void use(int Signal) { Block[1000000] = ++Calls; }

static int isBlocked(int Signal) {
  sigset_t Now;
  sigprocmask(SIG_BLOCK, NULL, &Now);
  return sigismember(&Now, Signal);
}
static void changeMask(int How, int Signal) {
  sigset_t Only;
  sigemptyset(&Only);
  sigaddset(&Only, Signal);
  sigprocmask(How, &Only, NULL);
}

// CASE: own_handler 0 1
// own_handler: deadbyte: use-after-free:
// own_handler: use {{.*}}kernel-masks.c
CASE(own_handler) {
  struct sigaction Own = {.sa_handler = use};
  if (Size)
    sigfillset(&Own.sa_mask);
  sigaction(SIGSEGV, &Own, NULL);
  prepare(Bug);
  raise(SIGSEGV);
  assert(Calls == 1 && !isBlocked(SIGSEGV) && !isBlocked(SIGSTKFLT));
}

static void faultAgain(int Signal) {
  assert(write(1, "handled\n", 8));
  *Null = 1;
}
// TWICE: handled
// TWICE-NOT: handled
// CRASH: deadbyte: crash: SIGSEGV
// CRASH: faultAgain
// TWICE: died of SIGSEGV
CASE(fault_in_handler) {
  signal(SIGSEGV, faultAgain);
  *Null = 1;
}

static void sendAgain(int Signal) {
  if (++Calls == 1) {
    raise(SIGSEGV);
    assert(Calls == 1);
  }
}
// CLEAN: sent_in_handler 0
CASE(sent_in_handler) {
  signal(SIGSEGV, sendAgain);
  raise(SIGSEGV);
  assert(Calls == 2);
}

static sigjmp_buf Back;
static volatile int Unblocks;
static void leave(int Signal) {
  changeMask(SIG_BLOCK, SIGUSR1);
  assert(isBlocked(SIGSEGV));
  if (Unblocks)
    changeMask(SIG_UNBLOCK, SIGSEGV);
  siglongjmp(Back, 1);
}
// CLEAN: handler_is_left 0 1
CASE(handler_is_left) {
  signal(SIGSEGV, leave);
  Unblocks = Size;
  for (Calls = 0; Calls < 6; ++Calls) {
    if (Calls == 3)
      changeMask(SIG_BLOCK, SIGSTKFLT), changeMask(SIG_BLOCK, SIGUSR1);
    if (!sigsetjmp(Back, !Unblocks))
      *Null = 1;
    assert(!isBlocked(SIGSEGV) && isBlocked(SIGSTKFLT) == (Calls >= 3));
  }
}

// CASE: waits 0 1 2 3 4
// waits: deadbyte: use-after-free:
CASE(waits) {
#ifdef STATIC
  Size %= 2;
#endif
  sigset_t Others;
  sigfillset(&Others);
  sigdelset(&Others, SIGUSR1);
  signal(SIGUSR1, use);
  changeMask(SIG_BLOCK, SIGUSR1);
  raise(SIGUSR1);
  prepare(Bug);
  struct pollfd None[1] = {{.fd = -1}};
  struct epoll_event Event;
  const int Result = Size == 0   ? sigsuspend(&Others)
                     : Size == 1 ? pselect(0, NULL, NULL, NULL, NULL, &Others)
                     : Size == 2 ? ppoll(None, Calls + 1, NULL, &Others)
                     : Size == 3 ? epoll_pwait(epoll_create1(0), &Event, 1, -1, &Others)
                                 : epoll_pwait2(epoll_create1(0), &Event, 1, NULL, &Others);
  assert(Result == -1 && errno == EINTR && Calls == 1);
}

static sem_t Done;
static void notify(union sigval Value) {
  use(0);
  sem_post(&Done);
}
static void *useInThread(void *Unused) {
  assert(isBlocked(SIGSEGV));
  notify((union sigval){});
  return Unused;
}
// CASE: thread_starts_blocked 0 1
// thread_starts_blocked: deadbyte: use-after-free:
CASE(thread_starts_blocked) {
  sem_init(&Done, 0, 0);
  prepare(Bug);
  if (Size) {
    timer_t Timer;
    timer_create(CLOCK_MONOTONIC,
                 &(struct sigevent){.sigev_notify = SIGEV_THREAD, .sigev_notify_function = notify},
                 &Timer);
    timer_settime(Timer, 0, &(struct itimerspec){.it_value.tv_nsec = 1}, NULL);
  } else {
    pthread_t Thread;
    pthread_attr_t Attributes;
    sigset_t All;
    sigfillset(&All);
    pthread_attr_init(&Attributes);
    pthread_attr_setsigmask_np(&Attributes, &All);
    pthread_create(&Thread, &Attributes, useInThread, NULL);
    pthread_attr_destroy(&Attributes);
  }
  sem_wait(&Done);
}

// CASE: during_system 0
// during_system: deadbyte: use-after-free:
CASE(during_system) {
  signal(SIGSEGV, SIG_IGN);
  signal(SIGUSR1, use);
  prepare(Bug);
  assert(system("kill -SEGV $$; kill -USR1 $PPID; exit 3") == 3 << 8 && Calls == 1);
}
