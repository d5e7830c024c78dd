// A collector's visits show that a count is too low on an object that lives on.
// RUN: %deadbyte_cc -O0 %s -o %t0
// RUN: %deadbyte_cc -O2 %s -o %t2
// DEFINE: %{name} =
// DEFINE: %{check} = %run %t0 %{name} 2>&1 | count 0 && \
// DEFINE:   %run %t2 %{name} 2>&1 | count 0 && \
// DEFINE:   not %run %t0 %{name} bug 2>&1 | FileCheck %s --check-prefix=%{name} && \
// DEFINE:   not %run %t2 %{name} bug 2>&1 | FileCheck %s --check-prefix=%{name}
#include "Inputs/cases.h"
#include <deadbyte.h>
#include <setjmp.h>
#include <stdlib.h>

struct cell {
  DEADBYTE_WATCH(cell) int refs;
  int mark;
  struct cell *kind;
  struct cell *cached; // Borrowed, so the collector passes it by.
};

enum { Roots = 8 };
static struct cell *roots[Roots];
static int epoch, gives_up;
static jmp_buf out;

DEADBYTE_VISIT(cell, object=c)
static void mark(struct cell *c) {
  if (c && c->mark != epoch) {
    c->mark = epoch;
    mark(c->kind);
  }
}

DEADBYTE_TRAVERSE(cell)
static void mark_roots(void) {
  ++epoch;
  for (int i = 0; i < Roots; ++i)
    mark(roots[i]);
  if (gives_up)
    longjmp(out, 1);
}

APART struct cell *cell_new(void) {
  struct cell *c = calloc(1, sizeof *c);
  c->refs = 1;
  return c;
}

APART struct cell *instance(struct cell *kind, int forgets) {
  struct cell *c = cell_new();
  c->kind = c->cached = kind;
  if (!forgets)
    ++kind->refs;
  return c;
}

// REDEFINE: %{name} = RELEASED
// RUN: %{check}
// RELEASED: deadbyte: over-release: a counted object (cell) has a count of 3, but mark_roots finds 4 references
// RELEASED-NOT: suspect:
// RELEASED: suspect: {{.*}}traversal.c:[[#@LINE+9]]

// The object has never been retained or released, nor has the release run.
// REDEFINE: %{name} = UNTOUCHED
// RUN: %{check}
// UNTOUCHED: deadbyte: over-release: a counted object (cell) has a count of 1, but mark_roots finds 2 references
// UNTOUCHED-NOT: suspect:
// UNTOUCHED: suspect: instance traversal.c:[[#@LINE-17]] keeps the pointer without a retain, and cell_free has yet to release it, at traversal.c:[[#@LINE+2]]
APART void cell_free(struct cell *c) {
  --c->kind->refs;
  free(c);
}

// REDEFINE: %{name} = ABANDONED
// RUN: %{check}
// ABANDONED: has a count of 1, but mark_roots finds 2 references

int main(int argc, char **argv) {
  struct cell *kind = roots[0] = cell_new();
  CASE(RELEASED) {
    for (int i = 1; i < 4; ++i)
      roots[i] = instance(kind, 0);
    mark_roots();
    cell_free(instance(kind, bug));
  }
  CASE(UNTOUCHED) roots[1] = instance(kind, bug);
  // Visits outside a traversal, or in one that never ends, count for nothing.
  CASE(ABANDONED) {
    roots[1] = instance(kind, bug);
    gives_up = 1;
    if (!setjmp(out))
      mark_roots();
    gives_up = 0;
  }
  mark(kind);
  mark_roots();
  mark(kind);
}
