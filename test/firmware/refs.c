// Reference counts: the history, the trace, and the list of live blocks.
// RUN: %firmware %t -O2 %s
// RUN: %board 0 %t | count 0
// RUN: %board 23 %t extra > %t.log
// RUN: %deadbyte report %t.log %t | FileCheck %s --check-prefix=EXTRA
// RUN: %board 23 %t static | grep 'over-release: release of the last reference to a static object'
// RUN: %board 0 %t history > %t.log
// RUN: %deadbyte report %t.log %t | FileCheck %s --check-prefix=HISTORY
// RUN: %board 0 %t live > %t.log
// RUN: %deadbyte report %t.log %t | FileCheck %s --check-prefix=LIVE

// RUN: %firmware %t.trace -O0 -DTRACE %s
// RUN: %board 0 %t.trace | FileCheck %s --check-prefix=TRACE --implicit-check-not=objtrace
// TRACE:      objtrace A [[OBJECT:0x[0-9a-f]+]] 1 obj #2 0x
// TRACE-NEXT: objtrace R [[OBJECT]] 2 obj #2 0x
// TRACE-NEXT: objtrace r [[OBJECT]] 1 obj #2 0x
// TRACE-NEXT: objtrace r [[OBJECT]] 0 obj #2 0x
// TRACE-NEXT: objtrace F [[OBJECT]] 0 obj #2 0x
#include "Inputs/cases.h"
#include <deadbyte.h>
#include <deadbyte_firmware.h>

#ifdef TRACE
DEADBYTE_SET_OPTION(trace, "refs")
#endif

struct obj {
  struct obj *next;
  int rc;
};

DEADBYTE_RETAIN(obj, object = o, count = rc)
static void hold(struct obj *o) { ++o->rc; }
DEADBYTE_RELEASE(obj, object = o, count = rc)
static void drop(struct obj *o) {
  if (!--o->rc)
    free(o);
}

static struct obj *make(void) {
  struct obj *Made = malloc(sizeof *Made);
  if (Made)
    Made->rc = 1;
  return Made;
}

static __attribute__((noinline)) void peek(struct obj *Seen) {
  hold(Seen);
  drop(Seen);
}

static __attribute__((noinline)) void show(struct obj *Seen) {
  // EXTRA: deadbyte: release-after-free
  // EXTRA: 1000 pairs
  // EXTRA: suspect: show {{.*}}refs.c:[[@LINE+2]]
  if (bug("extra"))
    drop(Seen);
}

static void busy(void) {
  struct obj *Used = make();
  for (int I = 0; I < 1000; ++I)
    peek(Used);
  // HISTORY: is a counted object (obj)
  // HISTORY: 1001 taken, 1000 dropped
  if (bug("history"))
    deadbyte_print_history(Used);
  show(Used);
  drop(Used);

  static struct obj Fixed = {NULL, 1};
  peek(&Fixed);
  if (bug("static"))
    drop(&Fixed);
}

static void live(void) {
  unsigned long long Start = deadbyte_checkpoint();
  free(malloc(5));
  // LIVE: a 77-byte block is still live
  // LIVE: allocated by {{.*}}refs.c:[[@LINE+2]]
  // LIVE-NOT: still live
  void *Kept = malloc(77);
  if (!bug("live"))
    free(Kept);
  EXPECT(deadbyte_report_since(Start) == bug("live"));
}

/// Counted objects fill the heap, and leave no room for their histories.
static void exhaust(void) {
  struct obj *Latest = NULL;
  for (struct obj *Next; (Next = make()); Latest = Next) {
    Next->next = Latest;
    peek(Next);
  }
  for (struct obj *Next; Latest; Latest = Next) {
    Next = Latest->next;
    drop(Latest);
  }
}

int main(int Argc, char **Argv) {
  choose(Argc, Argv);
  free(malloc(1));
  struct obj *First = make();
  peek(First);
  drop(First);
#ifndef TRACE
  live();
  if (!bug("history"))
    exhaust();
  busy();
#endif
}
