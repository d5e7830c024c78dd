// A kept stack goes on through prebuilt code that has no frame pointer, to the
// very line that called it.
// RUN: %clang -O2 -fomit-frame-pointer -Wno-inline-asm -fPIC -c %S/Inputs/calls_back.c -o %t.o
// RUN: %clang -shared %t.o -o %t.so
// RUN: %deadbyte_cc -O2 -pthread %s %t.so -o %t
// RUN: %deadbyte_cc -O0 -pthread %s %t.so -o %t0
// RUN: %deadbyte_cc -O2 -pthread -static %s %t.o -o %t.static
// RUN: %python %S/Inputs/each_case.py %s %run %t
// RUN: %python %S/Inputs/each_case.py %s %run %t0
// RUN: %python %S/Inputs/each_case.py %s %run %t.static
#define _GNU_SOURCE
#include "Inputs/cases.h"
#include <assert.h>
#include <deadbyte.h>
#include <pthread.h>
#include <search.h>
#include <stdio.h>

#define APART __attribute__((noinline, disable_tail_calls))

typedef void Callback(void);
void callPlainly(Callback *), callWithNumber(Callback *), callWithData(Callback *),
    callFromAfar(Callback *), *callOften(void *);

static Callback *Wanted;
static int compare(const void *A, const void *B) { return Wanted(), 0; }
static void visit(void *Key) { Wanted(); }
static void callBySorting(Callback *Back) {
  Wanted = Back;
  qsort((int[2]){}, 2, sizeof(int), compare);
}
static void callByDestroying(Callback *Back) {
  void *Root = NULL;
  Wanted = Back;
  tsearch(&Root, &Root, compare);
  tdestroy(Root, visit);
}
static void (*const Ways[])(Callback *) = {callPlainly,  callWithNumber, callWithData,
                                           callFromAfar, callBySorting,  callByDestroying};

static char *volatile Block;
APART static void churn(void) { free(Block = malloc(8)); }
APART static void churnInLibrary(void) { free(Block = strdup("text")); }

// CASE: block 0 1 2 3 4 5 10 11 12 13 14 15
// block: freed by churn
// block-NOT: allocated by
// block: block callbacks.c:[[#@LINE+8]]
// block: allocated by
// block: block callbacks.c:[[#@LINE+6]]
APART CASE(block) {
  Callback *Back = Size < 10 ? churn : churnInLibrary;
  for (volatile int Round = 0; Round < 3; ++Round) {
    Ways[Size % 10](Back);
    Block = NULL;
    Ways[Size % 10](Back);
  }
  if (Bug)
    *Block = 0;
}

// After that many, the stack is cut short, and never given another's callers.
// CASE: frequent 0 1 2 4
// frequent: freed by churn
// frequent-NOT: frequent callbacks.c:[[#@LINE+3]]
APART CASE(frequent) {
  for (volatile int Round = 0; Round < 3000; ++Round)
    Ways[Size](churn);
  Ways[Size](churn);
  if (Bug)
    *Block = 0;
}

struct obj {
  int rc;
};
static struct obj *volatile Object;
DEADBYTE_RETAIN(obj, object = o, count = rc)
APART static void hold(struct obj *o) { ++o->rc; }
DEADBYTE_RELEASE(obj, object = o, count = rc)
APART static void drop(struct obj *o) {
  if (!--o->rc)
    free(o);
}
APART static void dropObject(void) { drop(Object); }

APART static void lend(long Way) {
  hold(Object);
  Ways[Way](dropObject);
}
APART static void giveAway(long Way, int Bug) {
  if (!Bug)
    hold(Object);
  Ways[Way](dropObject);
}
// CASE: reference 0 1 2 3
// reference: -1 drop {{.*}} in dropObject{{$}}
// reference: 4 pairs that balance under lend are hidden
APART CASE(reference) {
  Object = malloc(sizeof(struct obj));
  Object->rc = 1;
  hold(Object);
  for (volatile int Round = 0; Round < 3; ++Round)
    lend(Size);
  giveAway(Size, Bug);
  lend(Size);
  drop(Object);
  drop(Object);
}

static long residentKiB(void) {
  long Pages = 0;
  FILE *File = fopen("/proc/self/statm", "r");
  assert(fscanf(File, "%*d %ld", &Pages) == 1);
  fclose(File);
  return 4 * Pages;
}
APART static void borrow(void) { hold(Object), drop(Object); }
// What the register points to does not make each stack a new one.
// CLEAN: garbage 0 1
CASE(garbage) {
  Object = malloc(sizeof(struct obj));
  Object->rc = 1;
  const long Before = residentKiB();
  pthread_t Thread;
  if (Size)
    callOften(borrow);
  else if (!pthread_create(&Thread, NULL, callOften, borrow))
    pthread_join(Thread, NULL);
  assert(residentKiB() - Before < 4096);
  drop(Object);
}
