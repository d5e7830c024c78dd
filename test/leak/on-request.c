// A program, or a signal, can ask for a check and go on.
// RUN: %deadbyte_cc -O2 -pthread %s -o %t
// RUN: %python %S/../heap/Inputs/each_case.py %s %run %t
// RUN: %run %t since_checkpoint 40 bug 2>&1 | FileCheck %s --check-prefix=SINCE --implicit-check-not=deadbyte:
// RUN: env DEADBYTE_OPTIONS=leak_check_signal=USR1 not %run %t on_signal 24 bug 2>&1 \
// RUN:   | FileCheck %s --check-prefix=SIGNAL --implicit-check-not=deadbyte:
// RUN: env DEADBYTE_OPTIONS=leak_check_signal=10 %run %t on_signal 24 control 2>&1 \
// RUN:   | FileCheck %s --check-prefix=NOTHING
// RUN: env DEADBYTE_OPTIONS=leak_check_signal=SIGALRM:symbolize=0 %run %t signals_in_allocator 50 control 2>&1 \
// RUN:   | FileCheck %s --check-prefix=NOTHING --implicit-check-not=leak:
// RUN: env DEADBYTE_OPTIONS=leak_check_signal=KILL not %run %t 2>&1 | FileCheck %s --check-prefix=BAD
// BAD: bad value 'KILL' for leak_check_signal
#include "Inputs/leaks.h"
#include <assert.h>
#include <deadbyte.h>
#include <signal.h>
#include <stdio.h>
#include <sys/time.h>

static void *volatile Kept[4];

// CASE: each_leak_once 24
// each_leak_once: leak: 24 bytes in 1 block
// each_leak_once: found on request
// each_leak_once: leak: 48 bytes in 1 block
// each_leak_once: found on request
// each_leak_once-NOT: leak:
CASE(each_leak_once) {
  assert(deadbyte_check_leaks() == 0);
  Kept[0] = fresh(Size, Bug);
  assert(deadbyte_check_leaks() == (unsigned)Bug);
  assert(deadbyte_check_leaks() == 0);
  Kept[1] = fresh(2 * Size, Bug);
  assert(deadbyte_check_leaks() == (unsigned)Bug);
}

// CASE: lost_after_a_clean_check 24
// lost_after_a_clean_check: leak: 24 bytes in 1 block
// lost_after_a_clean_check: found at exit
CASE(lost_after_a_clean_check) {
  Kept[0] = malloc(Size);
  assert(deadbyte_check_leaks() == 0);
  if (Bug)
    Kept[0] = NULL;
}

// CASE: ignored_with_what_it_holds 24
// ignored_with_what_it_holds: leak: 8 bytes in 1 block definitely lost, and 24 bytes
CASE(ignored_with_what_it_holds) {
  void **Holder = malloc(sizeof(void *));
  *Holder = malloc(Size);
  if (!Bug)
    deadbyte_ignore_block((char *)Holder + 1);
}

// SINCE: deadbyte: note: 40 bytes in 1 block still live
// SINCE: on-request.c:[[@LINE+7]]
// SINCE: listed 1, then 0
CASE(since_checkpoint) {
  Kept[0] = malloc(1);
  unsigned long long Checkpoint = deadbyte_checkpoint();
  free(malloc(2));
  printf("listed ");
  Kept[1] = malloc(Size);
  fflush(stdout);
  unsigned long Listed = deadbyte_report_since(Checkpoint);
  free(Kept[1]);
  printf("\nlisted %lu, then %lu\n", Listed, deadbyte_report_since(Checkpoint));
}

static volatile sig_atomic_t Handled;
static void count(int Signal) { ++Handled; }

// SIGNAL: deadbyte: leak: 24 bytes in 1 block
// SIGNAL: found on a signal
// SIGNAL: deadbyte: note: in all
// SIGNAL: deadbyte: note: the leak check found nothing new
// SIGNAL: went on, and handled 1
// NOTHING: deadbyte: note: the leak check found nothing new
CASE(on_signal) {
  Kept[0] = fresh(Size, Bug);
  scrub();
  raise(SIGUSR1);
  signal(SIGUSR1, count);
  raise(SIGUSR1);
  printf("went on, and handled %d\n", Handled);
}

static void again(int Signal) {
  ++Handled;
  setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 300}, NULL);
}
CASE(signals_in_allocator) {
  signal(SIGALRM, again);
  for (again(0); Handled < Size;)
    Kept[0] = realloc(Kept[0], 1 + rand() % 100000);
}
