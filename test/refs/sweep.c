// A collector that finds every reference shows a count that is too high, though
// stale pointers make up the number in memory.
// RUN: %deadbyte_cc -O0 %s -o %t0
// RUN: %deadbyte_cc -O2 %s -o %t2
// DEFINE: %{name} =
// DEFINE: %{check} = %run %t0 %{name} 2>&1 | count 0 && \
// DEFINE:   %run %t2 %{name} 2>&1 | count 0 && \
// DEFINE:   not %run %t0 %{name} bug 2>&1 | FileCheck %s --check-prefix=%{name} && \
// DEFINE:   not %run %t2 %{name} bug 2>&1 | FileCheck %s --check-prefix=%{name}
#include "Inputs/cases.h"
#include <deadbyte.h>
#include <stdlib.h>

struct cell {
  DEADBYTE_WATCH(cell) int refs;
  DEADBYTE_WEAK_LINK(cell) struct cell *older;
};
#define PUT(at, c) do { *(at) = (c); ++(c)->refs; } while (0)
#define DROP(c) do { struct cell *old = (c); \
  if (!--old->refs) free(old); } while (0)

enum { Late = 8, Room };
static struct cell **stack, **globals, *garbage, *volatile stale;
static int depth;

DEADBYTE_VISIT(cell, object=c)
APART void mark(struct cell *c) { __asm__ volatile("" : : "r"(c)); }
DEADBYTE_TRAVERSE(cell)
APART void mark_roots(void) {
  for (int i = 0; i < Late; ++i)
    mark(i < depth ? stack[i] : NULL), mark(globals[i]);
}
DEADBYTE_SWEEP(cell)
APART void sweep(void) {
  if (garbage)
    DROP(garbage);
  garbage = NULL;
}
APART void collect(void) {
  mark_roots();
  mark(globals[Late]);
  sweep();
}

DEADBYTE_IGNORE(cell)
APART void pin(struct cell *c) { ++c->refs; }
APART void make_stack(void) { stack = calloc(Room, sizeof *stack); }
APART void make_globals(void) { globals = calloc(Room, sizeof *globals); }
APART struct cell *cell_new(struct cell *older) {
  struct cell *c = calloc(1, sizeof *c);
  c->refs = 1;
  c->older = older;
  return c;
}
APART void define(struct cell **at, struct cell *c) { PUT(at, c); }
APART void push(struct cell *c) {
  struct cell **at = &stack[depth++];
  PUT(at, c);
}
APART void pop(int forgets) {
  struct cell **at = &stack[--depth];
  if (!forgets)
    DROP(*at);
  *at = NULL;
}

// A reference that is visited late, one that garbage holds and one that an
// ignored function took are no leaks. No later collection reports it again.
// REDEFINE: %{name} = HIDDEN
// RUN: %{check}
// HIDDEN: deadbyte: leak: a counted object (cell) has 3 references, but its collector finds only 2
// HIDDEN-NOT: suspect:
// HIDDEN: suspect: push takes
// HIDDEN-NOT: deadbyte: leak
APART void hidden(void) {
  struct cell *c = stale = globals[0] = cell_new(NULL);
  define(globals + Late, c);
  PUT(&garbage, c);
  pin(c);
  push(c);
  pop(bug);
  collect();
  collect();
}

// Only this object has passed through define, but that reference is still held.
// REDEFINE: %{name} = HELD
// RUN: %{check}
// HELD: has 2 references, but its collector finds only 1
// HELD-NOT: suspect:
// HELD: suspect: push takes
APART void held(void) {
  for (volatile int i = 0; i < 4; ++i) {
    struct cell *c = cell_new(NULL);
    if (i == 3)
      define(globals, c);
    push(c);
    pop(bug && i == 3);
    DROP(c);
  }
  collect();
}

// The link from the newer cell is not among the pointers.
// REDEFINE: %{name} = LACKING
// RUN: %{check}
// LACKING: has a count of 2, but mark_roots finds 4 references
// LACKING-NOT: block allocated by cell_new
// LACKING: still pointed to from {{.*}} allocated by make_globals
// LACKING-NOT: block allocated by cell_new
// LACKING: suspect: pop drops 2 references, as many as are lacking
APART void lacking(void) {
  struct cell *c = globals[0] = cell_new(NULL);
  globals[7] = cell_new(c);
  for (volatile int i = 1; i < 4; ++i)
    define(globals + i, c);
  for (volatile int i = 0; i < 2; ++i) {
    if (bug)
      stack[depth++] = c;
    else
      push(c);
    pop(0);
  }
  collect();
}

int main(int argc, char **argv) {
  make_stack();
  make_globals();
  CASE(HIDDEN) hidden();
  CASE(HELD) held();
  CASE(LACKING) lacking();
}
