// An interpreter keeps its references in tagged values, which every container
// shares, and moves them without counting.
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
struct value {
  long tag;
  struct object *is;
};
struct array {
  struct value *values;
  int size;
};
#define HOLD(kept) do { struct value *at = (kept); ++at->is->count; } while (0)
#define EMPTY(kept) do { struct value *at = (kept); \
  if (!--at->is->count) free(at->is); } while (0)

static struct array stack, fields;
static struct value *slots;
static volatile int sink;

// The source does not say which container these lead into.
__attribute__((optnone)) APART struct value *top(int down) {
  return &stack.values[stack.size - 1 - down];
}
__attribute__((optnone)) APART struct value *slot(int index) {
  return &slots[index];
}

APART void grow_stack(void) {
  stack.values = realloc(stack.values, ++stack.size * sizeof(struct value));
}
APART void make_slots(void) { slots = calloc(4, sizeof *slots); }

APART void push_new(void) {
  grow_stack();
  struct value *to = top(0);
  to->is = calloc(1, sizeof(struct object));
  HOLD(to);
}
APART void duplicate(void) {
  grow_stack();
  struct value *to = top(0), *from = top(1);
  *to = *from;
  HOLD(from);
}
APART void pop(void) {
  EMPTY(top(0));
  --stack.size;
}

// Every reference on the stack is released at another address than it was
// taken at, and the oldest steps are no longer kept.
// REDEFINE: %{name} = MOVED
// RUN: %{check}
// MOVED: deadbyte: leak
// MOVED: pairs that balance in the blocks of grow_stack are hidden
// MOVED-NEXT: suspect: set_slot takes {{.*}}tagged.c:[[#@LINE+5]]
APART void set_slot(int index, int forgets) {
  struct value *to = slot(index), copy = *top(0);
  *to = copy;
  if (!forgets)
    HOLD(&copy);
}

// This line has released other objects from the block that points to the dead
// one.
// REDEFINE: %{name} = SEEN
// RUN: %{check}
// SEEN: deadbyte: use-after-free
// SEEN-NOT: suspect:
// SEEN: suspect: a block from make_slots tagged.c:{{.*}} keeps the pointer without a retain, and clear_slot has yet to release it, at tagged.c:[[#@LINE+2]]
APART void clear_slot(int index) {
  EMPTY(slot(index));
  slot(index)->is = NULL;
}

APART void add_field(int forgets) {
  struct value *larger = calloc(fields.size + 1, sizeof *larger);
  for (int i = 0; i < fields.size; ++i)
    larger[i] = fields.values[i];
  free(fields.values);
  fields.values = larger;
  larger[fields.size] = *top(0);
  if (!forgets)
    HOLD(&larger[fields.size]);
  ++fields.size;
}

// This one has never run. The function that allocates the block tells which
// container it is.
// REDEFINE: %{name} = NEVER
// RUN: %{check}
// NEVER: deadbyte: use-after-free
// NEVER-NOT: suspect:
// NEVER: suspect: {{.*}} keeps the pointer without a retain, and free_fields has yet to release it, at tagged.c:[[#@LINE+3]]
APART void free_fields(void) {
  for (int i = 0; i < fields.size; ++i)
    EMPTY(&fields.values[i]);
}

APART void free_stack(void) {
  while (stack.size)
    EMPTY(&stack.values[--stack.size]);
  free(stack.values);
  stack.values = NULL;
}

APART void moved(void) {
  push_new();
  set_slot(0, 0);
  for (int i = 0; i < 100; ++i)
    duplicate();
  for (int i = 0; i < 101; ++i)
    pop();
  if (bug)
    slot(0)->is = NULL;
  else
    clear_slot(0);
}

APART void seen(void) {
  for (int i = 0; i < 4; ++i) {
    push_new();
    set_slot(i, bug && i == 3);
    pop();
    sink = slot(i)->is->number;
    clear_slot(i);
  }
}

APART void never(void) {
  push_new();
  add_field(bug);
  pop();
  sink = fields.values[0].is->number;
  free_fields();
}

// The retain finds its place though the index is read again.
// REDEFINE: %{name} = INDEXED
// RUN: %{check}
// INDEXED: deadbyte: leak
// INDEXED: 1 pair that balances between copy_row and clear_row is hidden
// INDEXED-NEXT: suspect: copy_row takes {{.*}}tagged.c:[[#@LINE+3]]
APART void copy_row(struct object **row, int index) {
  row[index] = top(0)->is;
  ++row[index]->count;
}
APART void clear_row(struct object **row, int index) {
  if (!--row[index]->count)
    free(row[index]);
}

APART void indexed(void) {
  struct object **row = calloc(2, sizeof *row);
  push_new();
  for (volatile int i = 0; i < 2; ++i)
    copy_row(row, i);
  pop();
  for (volatile int i = bug; i < 2; ++i)
    clear_row(row, i);
  free(row);
}

// The count would go below zero and never be met again. A release that frees at
// or below zero is the way to drop a fresh object, and the control uses it.
// REDEFINE: %{name} = FRESH
// RUN: %{check}
// FRESH: deadbyte: over-release: release of an object whose count is already 0
// FRESH: suspect: fresh drops {{.*}}tagged.c:[[#@LINE+4]]
APART void fresh(void) {
  struct value own = {1, calloc(1, sizeof(struct object))};
  if (bug)
    EMPTY(&own);
  else if (--own.is->count <= 0)
    free(own.is);
}

int main(int argc, char **argv) {
  make_slots();
  CASE(MOVED) moved();
  CASE(SEEN) seen();
  CASE(NEVER) never();
  CASE(INDEXED) indexed();
  CASE(FRESH) fresh();
  free_stack();
}
