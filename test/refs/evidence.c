// In each case one piece of evidence on where references are kept decides the
// order of the suspects.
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

struct object {
  DEADBYTE_WATCH(object) int count;
  int number;
};
typedef struct object **place;
#define DROP(o) do { struct object *old = (o); \
  if (!--old->count) free(old); } while (0)
#define PUT(at, o) do { *(at) = (o); ++(o)->count; } while (0)
#define EMPTY(at) do { struct object *was = *(at); *(at) = NULL; DROP(was); } while (0)

static place stack, table;
static volatile int sink;
APART void make_stack(void) { stack = calloc(8, sizeof *stack); }
APART void make_table(void) { table = calloc(8, sizeof *table); }
APART struct object *object_new(void) {
  struct object *o = calloc(1, sizeof *o);
  o->count = 1;
  return o;
}
APART void empty_stack(place at) { EMPTY(at); }
APART void empty_table(place at) { EMPTY(at); }
APART void lose(place at) { *at = NULL; }

// The reference of push_once moves to the table, so it is unanswered too. But
// those of push_often do not usually move.
// REDEFINE: %{name} = SELDOM
// RUN: %{check}
// SELDOM: deadbyte: leak
// SELDOM-NOT: suspect:
// SELDOM: suspect: push_often takes
// SELDOM-NOT: does not decide
APART void push_once(place at, struct object *o) { PUT(at, o); }
APART void push_often(place at, struct object *o) { PUT(at, o); }
APART void seldom(void) {
  struct object *o = object_new();
  push_once(stack, o);
  table[0] = stack[0];
  lose(stack);
  for (volatile int i = 1; i < 5; ++i) {
    push_often(stack + i, o);
    (bug && i == 4 ? lose : empty_stack)(stack + i);
  }
  empty_table(table);
  DROP(o);
}

// The release may have been meant for either of the retains at its address,
// but not for one elsewhere.
// REDEFINE: %{name} = CONTESTED
// RUN: %{check}
// CONTESTED: deadbyte: leak
// CONTESTED-NOT: suspect:
// CONTESTED: suspect: push_once takes
// CONTESTED-NOT: suspect: push_aside
// CONTESTED: suspect: push_often takes
APART void push_aside(place at, struct object *o) { PUT(at, o); }
APART void contested(void) {
  struct object *o = object_new();
  push_aside(stack + 1, o);
  empty_stack(stack + 1);
  push_once(stack, o);
  if (!bug)
    empty_stack(stack);
  push_often(stack, o);
  empty_stack(stack);
  DROP(o);
}

// The store is far from its retain.
// REDEFINE: %{name} = FAR
// RUN: %{check}
// FAR: deadbyte: leak
// FAR: 1 pair that balances between put_slowly and empty_table is hidden
// FAR-NEXT: suspect: push_once takes
APART void put_slowly(place at, struct object *o) {
  *at = o;
  sink = 1;
  sink = 2;
  sink = 3;
  sink = 4;
  sink = 5;
  sink = 6;
  ++o->count;
}
APART void far(void) {
  struct object *o = object_new();
  put_slowly(table, o);
  push_once(stack, o);
  empty_table(table);
  (bug ? lose : empty_stack)(stack);
  DROP(o);
}

// The pointers are copied first, and then retained where they lie.
// REDEFINE: %{name} = BULK
// RUN: %{check}
// BULK: deadbyte: leak
// BULK: 1 pair that balances between copy_all and empty_table is hidden
// BULK-NEXT: suspect: push_once takes
APART void copy_all(place to, place from, int size) {
  memcpy(to, from, size * sizeof *to);
  for (place at = to; at < to + size; ++at)
    ++(*at)->count;
}
APART void bulk(void) {
  struct object *o = object_new();
  push_once(stack, o);
  copy_all(table, stack, sink + 1);
  empty_table(table);
  (bug ? lose : empty_stack)(stack);
  DROP(o);
}

// The field belongs to a struct with which a larger one begins.
// REDEFINE: %{name} = DERIVED
// RUN: %{check}
// DERIVED: deadbyte: use-after-free
// DERIVED-NOT: suspect:
// DERIVED: suspect: shape_init {{.*}} keeps the pointer without a retain, and shape_end has yet to release it
struct shape {
  long kind;
  struct object *colour;
};
struct circle {
  struct shape base;
  double radius;
};
APART void shape_init(struct shape *s, struct object *colour) {
  s->colour = colour;
  if (!bug)
    ++colour->count;
}
APART void shape_end(struct shape *s) { DROP(s->colour); }
APART int number_of(struct object *o) { return o->number; }
APART void derived(void) {
  struct circle *volatile c = calloc(1, sizeof *c);
  struct object *o = object_new();
  c->radius = 1;
  shape_init(&c->base, o);
  DROP(o);
  sink = number_of(o);
  shape_end(&c->base);
  free(c);
}

// A value is assigned to the place that already has it. The pointer there looks
// like one that a release has left behind, but that line stores one too.
// REDEFINE: %{name} = REASSIGNED
// RUN: %{check}
// REASSIGNED: deadbyte: use-after-free
// REASSIGNED: suspect: a block from make_table {{.*}} may keep the pointer without a retain, and empty_table has yet to release it
APART void assign(place at, struct object *o, int forgets) {
  struct object *was = *at; *at = o; if (!forgets) ++o->count; DROP(was);
}
APART void reassigned(void) {
  for (volatile int i = 0; i < 2; ++i) {
    struct object *o = object_new();
    push_once(table, o);
    DROP(o);
    assign(table, o, bug && i);
    sink = number_of(o);
    empty_table(table);
  }
}

// The line's unanswered runs are just as many as the spare references.
// REDEFINE: %{name} = SURPLUS
// RUN: %{check}
// SURPLUS: deadbyte: leak
// SURPLUS-NOT: suspect:
// SURPLUS: suspect: push_often takes 3 references, as many as are left over
APART void surplus(void) {
  struct object *o = object_new();
  for (volatile int i = 0; i < 3; ++i) {
    push_often(stack + i, o);
    (bug ? lose : empty_stack)(stack + i);
  }
  DROP(o);
}

// REDEFINE: %{name} = TIED
// RUN: %{check}
// TIED: deadbyte: leak
// TIED: The evidence does not decide between the first 2: one of them is extra or lacks its release.
APART void tied(void) {
  struct object *o = object_new();
  push_once(stack, o);
  push_often(stack + 1, o);
  (bug ? lose : empty_stack)(stack);
  (bug ? lose : empty_stack)(stack + 1);
  DROP(o);
}

int main(int argc, char **argv) {
  make_stack();
  make_table();
  CASE(SELDOM) seldom();
  CASE(CONTESTED) contested();
  CASE(FAR) far();
  CASE(BULK) bulk();
  CASE(DERIVED) derived();
  CASE(REASSIGNED) reassigned();
  CASE(SURPLUS) surplus();
  CASE(TIED) tied();
}
