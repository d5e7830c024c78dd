// The runtime stays out of the way of a program's threads, children and limits.
// RUN: %deadbyte_cc -O2 -pthread %s -o %t
// RUN: %python %S/Inputs/each_case.py %s %run %t
// RUN: %if native %{ %t starts_no_thread 0 control 2>&1 | count 0 %}
// RUN: %if native %{ %t small_signal_stack 1024 control 2>&1 | count 0 %}
// RUN: %if native %{ not %t small_signal_stack 3072 bug 2>&1 | grep 'deadbyte: use-after-free' %}
// RUN: env DEADBYTE_OPTIONS=halt_on_error=0 not %run %t cancelled_while_reporting 0 bug 2>&1 \
// RUN:   | FileCheck %s --check-prefix=CANCELLED
//
// This limit counts what a kernel that does not overcommit would.
// RUN: %if native %{ bash -c 'ulimit -d 200000; %t fits_in_limit 100 control' 2>&1 | count 0 %}
//
// A report that cannot be written still decides the status.
// DEFINE: %{mute} = sh -c 'ulimit -f 0; %t "$@" 2>%t.log; echo status $?' -
// RUN: %if native %{ %{mute} after_bare_children 8 bug | grep -x 'status 23' %}
// RUN: %if native %{ env DEADBYTE_OPTIONS=symbolize=0:halt_on_error=0 %{mute} cancelled_while_reporting 0 bug | grep -x 'status 23' %}
#define _GNU_SOURCE
#include "../leak/Inputs/leaks.h"
#include <assert.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>

static void *volatile Global;

static void awaitChild(pid_t Child) {
  if (!Child) {
    free(fresh(100, 0));
    _exit(0);
  }
  int Status;
  assert(waitpid(Child, &Status, 0) == Child && Status == 0);
}
// None of these runs the fork handlers.
// CASE: after_bare_children 8
// after_bare_children: leak: 8 bytes in 1 block
// after_bare_children-NOT: leak:
CASE(after_bare_children) {
  Global = fresh(Size, Bug);
  awaitChild(_Fork());
  awaitChild(syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0));
  assert(system("true") == 0 && pclose(popen("true", "r")) == 0);
  scrub();
}

// A second thread would make unshare(CLONE_NEWUSER) fail.
CASE(starts_no_thread) {
  for (long Bytes = 1; Bytes < 100000000; Bytes *= 3)
    free(fresh(Bytes, 0));
  struct stat Tasks;
  assert(stat("/proc/self/task", &Tasks) == 0 && Tasks.st_nlink == 3);
}

static void *workWhileCancelled(void *Unused) {
  pthread_cancel(pthread_self());
  for (long Bytes = 1; Bytes < 100000000; Bytes *= 3)
    free(fresh(Bytes, 0));
  free(Global = malloc(8));
  if (ThreadBug)
    free(Global);
  Global = NULL;
  pthread_testcancel();
  return Unused;
}
// No call of the runtime is a place where a thread can be cancelled.
// CLEAN: cancelled_while_reporting 0
// CANCELLED: deadbyte: double-free
// CANCELLED: went on
CASE(cancelled_while_reporting) {
  void *Result;
  Global = &Result;
  pthread_join(start(workWhileCancelled, Size, Bug), &Result);
  assert(Result == PTHREAD_CANCELED && !Global);
  if (Bug && !strstr(getenv("DEADBYTE_OPTIONS"), "symbolize"))
    fputs("went on\n", stderr);
}

static volatile int Sum;
static void readBlock(int Signal) { Sum += *(unsigned char *)Global; }
// The least stack that the kernel accepts, and Size bytes more.
CASE(small_signal_stack) {
  size_t Bytes = sysconf(_SC_MINSIGSTKSZ) + Size;
  char *Guard = mmap(NULL, 1 << 20, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  mprotect(Guard + (1 << 19), Bytes, PROT_READ | PROT_WRITE);
  sigaltstack(&(stack_t){.ss_sp = Guard + (1 << 19), .ss_size = Bytes}, NULL);
  sigaction(SIGUSR1, &(struct sigaction){.sa_handler = readBlock, .sa_flags = SA_ONSTACK}, NULL);
  Global = memset(malloc(8), 0xDD, 8);
  if (Bug)
    free(Global);
  raise(SIGUSR1);
}

CASE(fits_in_limit) {
  for (int Round = 0; Round < 10; ++Round) {
    for (long Bytes = 1; Bytes < 2000000; Bytes += Bytes / 8 + 1)
      free(memset(malloc(Bytes), 1, Bytes));
    assert((Global = malloc(Size << 20)));
    free(Global);
  }
}

static void limitAddresses(long Spare) {
  long Pages = 0;
  FILE *Sizes = fopen("/proc/self/statm", "r");
  assert(fscanf(Sizes, "%ld", &Pages) == 1 && fclose(Sizes) == 0);
  const rlim_t Bytes = Pages * getpagesize() + Spare;
  assert(setrlimit(RLIMIT_AS, &(struct rlimit){Bytes, Bytes}) == 0);
}
static void *addOne(void *Number) { return (char *)Number + 1; }

// RUN: %if native %{ %t stack_after_frees 0 control 2>&1 | count 0 %}
CASE(stack_after_frees) {
  for (int I = 0; I < 8; ++I)
    free(Global = malloc(8 << 20));
  limitAddresses(0);
  pthread_t Thread;
  assert(pthread_create(&Thread, NULL, addOne, NULL) == 0 && pthread_join(Thread, NULL) == 0);
}

// Only a static link lets a program use up the runtime's tables at will.
// RUN: %if native %{ %deadbyte_cc -O2 -pthread -static -DSTATIC %s -o %t.static %}
// RUN: %if native %{ env DEADBYTE_OPTIONS=detect_leaks=0 %t.static thread_without_memory 0 control 2>&1 | count 0 %}
#ifdef STATIC
void *tryAllocateInternal(size_t) asm("_ZN8deadbyte19tryAllocateInternalEm");
CASE(thread_without_memory) {
  for (long Round = 0; Round < 100; ++Round) {
    pthread_t Thread;
    void *Result;
    assert(pthread_create(&Thread, NULL, addOne, (void *)Round) == 0);
    assert(pthread_join(Thread, &Result) == 0 && Result == (void *)(Round + 1));
    if (!Round)
      limitAddresses(0);
    for (size_t Bytes = 4096; Bytes; Bytes -= 16)
      while (tryAllocateInternal(Bytes))
        ;
  }
}
#endif
