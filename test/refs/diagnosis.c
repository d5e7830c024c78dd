// A report on a counted object folds its balanced pairs and names the line.
// RUN: %deadbyte_cc -O0 %s -o %t0 -pthread
// RUN: %deadbyte_cc -O2 %s -o %t2 -pthread
// DEFINE: %{name} =
// DEFINE: %{check} = %run %t0 %{name} 2>&1 | count 0 && \
// DEFINE:   %run %t2 %{name} 2>&1 | count 0 && \
// DEFINE:   not %run %t0 %{name} bug 2>&1 | FileCheck %s --check-prefix=%{name} && \
// DEFINE:   not %run %t2 %{name} bug 2>&1 | FileCheck %s --check-prefix=%{name}
#include "Inputs/obj.h"
#include <pthread.h>

static volatile int sink;

static void peek(struct obj *o) {
  obj_retain(o);
  sink = o->len;
  obj_release(o);
}

// REDEFINE: %{name} = MISSING
// RUN: %{check}
// MISSING: deadbyte: use-after-free: read of 4 bytes, 16 bytes into a freed 24-byte block
// MISSING: references (obj): 1000002 taken, 1000002 dropped
// MISSING-NEXT: +1 obj_new diagnosis.c:[[#@LINE+13]] in missing
// MISSING-NEXT: +1 obj_retain diagnosis.c:[[#@LINE+12]] in missing
// MISSING-NEXT: -1 obj_release diagnosis.c:[[#@LINE+7]] in show
// MISSING-NEXT: -1 obj_release diagnosis.c:[[#@LINE+16]] in missing
// MISSING-NEXT: 1000000 pairs that balance in peek are hidden
// MISSING-NEXT: suspect: show drops a reference that it never took, at diagnosis.c:[[#@LINE+4]]
static void show(struct obj *o) {
  if (!bug)
    obj_retain(o);
  obj_release(o);
}

static void missing(void) {
  struct obj *o = obj_new(), *cache = obj_retain(o);
  for (int i = 0; i < 1000000; i++) {
    if (i == 500000)
      show(o);
    peek(o);
  }
  obj_release(o);
  sink = cache->len;
  obj_release(cache);
}

// REDEFINE: %{name} = EXTRA
// RUN: %{check}
// EXTRA: deadbyte: release-after-free: release of a freed object (obj)
// EXTRA: -1 obj_release diagnosis.c:{{[0-9]+}} in extra, one too many
// EXTRA: suspect: use drops 2 references but takes only 1{{.*}}, at diagnosis.c:[[#@LINE+4]]
static void use(struct obj *o, int fails) {
  obj_retain(o);
  if (fails && bug)
    obj_release(o);
  sink = 1;
  obj_release(o);
}

static void extra(void) {
  for (int i = 0; i < 100; i++) {
    struct obj *o = obj_new();
    use(o, i == 70);
    obj_release(o);
  }
}

// REDEFINE: %{name} = REVIVE
// RUN: %{check}
// REVIVE: deadbyte: retain-after-free: retain of a freed object (obj)
// REVIVE: revive diagnosis.c:[[#@LINE+6]]
// REVIVE: suspect: {{.*}}, at diagnosis.c:[[#@LINE+4]]
static void revive(void) {
  struct obj *o = obj_new();
  if (bug)
    obj_release(o);
  obj_retain(o);
  obj_release(o);
  obj_release(o);
}

// REDEFINE: %{name} = STATIC
// RUN: %{check}
// STATIC: deadbyte: over-release: release of the last reference to a static object
// STATIC: suspect: show drops a reference that it never took
static struct obj nil = {1};

// A static object that gets its count at run time is known by its free.
// REDEFINE: %{name} = LATE
// RUN: %{check}
// LATE: deadbyte: over-release: release of the last reference to an object that is not in the heap
// LATE: suspect: show drops a reference that it never took
static struct obj late;

// REDEFINE: %{name} = LEAK
// RUN: %{check}
// LEAK: deadbyte: leak:
// LEAK: suspect: busy takes 5000 references but drops only 4999, at diagnosis.c:[[#@LINE+3]]
static void busy(struct obj *o) {
  for (volatile int i = 0; i < 5000; i++) {
    obj_retain(o);
    if (i == 77 && bug)
      continue;
    obj_release(o);
  }
}

__attribute__((noinline)) static void leak(void) {
  struct obj *o = obj_new();
  busy(o);
  obj_release(o);
}

// REDEFINE: %{name} = CYCLE
// RUN: %{check}
// CYCLE: deadbyte: ref-cycle:
// CYCLE: cycle of 2 objects:
// CYCLE-DAG: holds obj 0x{{[0-9a-f]+}}, since cycle diagnosis.c:[[#@LINE+4]]
// CYCLE-DAG: holds obj 0x{{[0-9a-f]+}}, since cycle diagnosis.c:[[#@LINE+5]]
__attribute__((noinline)) static void cycle(void) {
  struct obj *a = obj_new(), *b = obj_new();
  a->next = obj_retain(b);
  if (bug)
    b->next = obj_retain(a);
  obj_release(a);
  obj_release(b);
}

// No event is lost between threads.
// REDEFINE: %{name} = THREADS
// RUN: %{check}
// THREADS: deadbyte: release-after-free:
// THREADS: references (obj): 200001 taken, 200001 dropped
// THREADS: suspect: show drops a reference that it never took
static void *work(void *o) {
  for (int i = 0; i < 50000; i++) {
    struct obj *own = obj_new();
    peek(own);
    peek(o);
    obj_release(own);
  }
  return NULL;
}

static void threads(void) {
  struct obj *o = obj_new();
  pthread_t workers[4];
  for (int i = 0; i < 4; i++)
    pthread_create(&workers[i], NULL, work, o);
  for (int i = 0; i < 4; i++)
    pthread_join(workers[i], NULL);
  show(o);
  obj_release(o);
}

// One place in an interpreter acts for many lines of a script.
// REDEFINE: %{name} = CONTEXT
// RUN: %{check}
// CONTEXT: suspect: {{.*}}, during script.lua:13, at diagnosis.c
static void context(void) {
  struct obj *o = obj_new();
  for (volatile int line = 1; line < 20; line++) {
    deadbyte_set_context("script.lua", line);
    if (line != 13 || !bug)
      obj_retain(o);
    obj_release(o);
    if (line == 1) {
      deadbyte_set_context(NULL, 0);
      obj_retain(o);
    }
  }
  deadbyte_set_context(NULL, 0);
  obj_release(o);
  obj_release(o);
}

int main(int argc, char **argv) {
  CASE(MISSING) missing();
  CASE(EXTRA) extra();
  CASE(REVIVE) revive();
  CASE(STATIC) peek(&nil), show(&nil);
  CASE(LATE) late.rc = 1, show(&late);
  CASE(LEAK) leak();
  CASE(CYCLE) cycle();
  CASE(THREADS) threads();
  CASE(CONTEXT) context();
}
