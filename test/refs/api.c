// The trace, the history of a live object, and the drift since a checkpoint.
// RUN: %deadbyte_cc -O2 %s -o %t -pthread
#include "Inputs/obj.h"
#include <pthread.h>
#include <signal.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

// RUN: %run %t TRACE 2>&1 | count 0
// RUN: env DEADBYTE_OPTIONS=trace=refs %run %t TRACE 2>&1 \
// RUN:   | FileCheck %s --check-prefix=TRACE --implicit-check-not=objtrace
// TRACE: objtrace A [[O:0x[0-9a-f]+]] 1 obj #[[#S:]] api.c.tmp+0x
// TRACE-NEXT: objtrace R [[O]] 2 obj #[[#S]] api.c.tmp+0x
// TRACE-NEXT: objtrace r [[O]] 1 obj #[[#S]]
// TRACE-NEXT: objtrace r [[O]] 0 obj #[[#S]]
// TRACE-NEXT: objtrace F [[O]] 0 obj #[[#S]]
// RUN: env DEADBYTE_OPTIONS=trace=heap %run %t TRACE 2>&1 | cut -d' ' -f2,5 \
// RUN:   | xargs | FileCheck %s --check-prefix=HEAP
// HEAP: A malloc F malloc A malloc R obj r obj r obj F obj{{$}}
// RUN: rm -f %t.log
// RUN: env DEADBYTE_OPTIONS=trace=refs:trace_min_count=2:trace_file=%t.log %run %t TRACE 2>&1 | count 0
// RUN: count 2 < %t.log
// RUN: env DEADBYTE_OPTIONS=trace=heap:trace_scheme=obj %run %t TRACE 2>&1 | count 4
// RUN: %if native %{ env DEADBYTE_OPTIONS=trace=heap:trace_serial=1 %t TRACE 2>&1 | count 2 %}
// RUN: env DEADBYTE_OPTIONS=trace=heap:trace_address=0x10 %run %t TRACE 2>&1 | count 0
// RUN: not env DEADBYTE_OPTIONS=trace=ref %run %t TRACE 2>&1 | FileCheck %s --check-prefix=BAD
// BAD: bad value for trace: 'ref'; did you mean 'refs'?
// RUN: not env DEADBYTE_OPTIONS=trace=refs:trace_file=%t.log/x %run %t TRACE 2>&1 | FileCheck %s --check-prefix=FILE
// FILE: cannot write to trace_file
static void trace(void) {
  free(malloc(3));
  struct obj *o = obj_retain(obj_new());
  obj_release(o);
  obj_release(o);
}

// RUN: %run %t DRIFT 2>&1 | FileCheck %s --check-prefix=DRIFT
// DRIFT: deadbyte: note: a counted object (obj) has 2 more references than at the checkpoint
// DRIFT: references (obj): 3 taken, 1 dropped since the checkpoint
// DRIFT-NEXT: +2 obj_retain api.c:[[#@LINE+4]] in keep
// DRIFT: is a counted object (obj)
// DRIFT: references (obj): 5 taken, 1 dropped
static void keep(struct obj *o) {
  obj_retain(o);
}

static void peek(struct obj *o) { obj_release(obj_retain(o)); }

// Its first change comes after the checkpoint, but its birth does not.
// RUN: %run %t UNTOUCHED 2>&1 | FileCheck %s --check-prefix=UNTOUCHED
// UNTOUCHED: references (obj): 1 taken, 0 dropped since the checkpoint
// UNTOUCHED-NOT: creates the object
static int untouched(void) {
  struct obj *o = obj_new();
  unsigned long long mark = deadbyte_checkpoint();
  keep(o);
  size_t drifted = deadbyte_report_since(mark);
  obj_release(o);
  obj_release(o);
  return drifted != 1;
}

static int drift(void) {
  struct obj *o = obj_retain(obj_new());
  unsigned long long mark = deadbyte_checkpoint();
  peek(o);
  if (deadbyte_report_since(mark) != 0)
    return 1;
  for (volatile int i = 0; i < 2; i++)
    keep(o);
  if (deadbyte_report_since(mark) != 1)
    return 1;
  deadbyte_print_history(o);
  for (int i = 0; i < 4; i++)
    obj_release(o);
  return 0;
}

// Events in signal handlers, and forks among busy threads, never wait for ever.
// RUN: timeout 120 %run %t BUSY 2>&1 | count 0
static struct obj *shared;
static volatile int done;
static void on_alarm(int signal) { peek(shared); }
static void *spin(void *unused) {
  while (!done)
    peek(shared);
  return NULL;
}

static int busy(void) {
  shared = obj_new();
  signal(SIGALRM, on_alarm);
  setitimer(ITIMER_REAL, &(struct itimerval){{0, 200}, {0, 200}}, NULL);
  for (int i = 0; i < 300000; i++)
    peek(shared);
  pthread_t other;
  pthread_create(&other, NULL, spin, NULL);
  int status = 0;
  for (int i = 0; i < 5 && !status; i++) {
    if (!fork()) {
      peek(shared);
      _exit(0);
    }
    wait(&status);
  }
  done = 1;
  pthread_join(other, NULL);
  return status;
}

// An object that shared its history with many others keeps all of it.
// RUN: not %run %t MANY 2>&1 | FileCheck %s --check-prefix=MANY
// MANY: deadbyte: use-after-free:
// MANY: references (obj): 2 taken, 2 dropped
// MANY: 1 pair that balances in peek is hidden
static int many(void) {
  struct obj *stale = NULL;
  for (int i = 0; i < 200000; i++) {
    struct obj *o = obj_new();
    peek(o);
    obj_release(o);
    stale = i == 1000 ? o : stale;
  }
  return stale->len;
}

int main(int argc, char **argv) {
  CASE(TRACE) trace();
  CASE(DRIFT) return drift();
  CASE(UNTOUCHED) return untouched();
  CASE(BUSY) return busy();
  CASE(MANY) return many();
}
