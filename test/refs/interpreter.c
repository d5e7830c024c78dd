// An interpreter lists all its objects, so none is ever unreachable.
// RUN: %deadbyte_cc -O1 -fplugin-arg-deadbyte-rules=%S/Inputs/interpreter.yaml %s -o %t
// DEFINE: %{name} =
// DEFINE: %{fails} = not
// DEFINE: %{check} = %run %t %{name} 2>&1 | count 0 && \
// DEFINE:   %{fails} %run %t %{name} bug 2>&1 | FileCheck %s --check-prefix=%{name}
#include "Inputs/cases.h"
#include <assert.h>
#include <stdlib.h>
#include <string.h>

struct type {
  const char *name;
};
struct value {
  long refs;
  const struct type *type;
  struct value *next, *member;
};
struct builtin {
  struct value *(*call)(struct value *);
};

static const struct type list = {"list"};
static struct value *all, *global;

static struct value *value_new(void) {
  struct value *v = calloc(1, sizeof *v);
  v->type = &list;
  v->next = all;
  v->refs = 1;
  return all = v;
}

static void value_free(struct value *v) {
  struct value **link = &all;
  while (*link != v)
    link = &(*link)->next;
  *link = v->next;
  free(v);
}

#define INCREF(v) ((v)->refs++)
#define DECREF(v) (--(v)->refs ? (void)0 : value_free(v))

static void shut_down(void) {
  while (all)
    value_free(all);
}

// REDEFINE: %{name} = EXCESS
// RUN: %{check}
// EXCESS: deadbyte: leak: a counted object (value list) has 1 reference but no owning pointer
// EXCESS: suspect: {{.*}}, at interpreter.c:[[#@LINE+7]]

// REDEFINE: %{name} = TEARDOWN
// RUN: %{check}
// TEARDOWN: deadbyte: leak: a counted object (value list) still has 1 reference when shut_down frees it
// TEARDOWN: suspect: {{.*}}, at interpreter.c:[[#@LINE+2]]
static void inspect(struct value *v) {
  INCREF(v);
  if (!bug)
    DECREF(v);
}

__attribute__((noinline)) static void run(void) {
  struct value *v = value_new();
  inspect(v);
  DECREF(v);
}

// REDEFINE: %{name} = BORROWED
// RUN: %{check}
// BORROWED: deadbyte: over-release: a function that must return a new reference has only borrowed a counted object (value list)
// BORROWED: suspect: get_none returns a reference that it never took, at interpreter.c:[[#@LINE+5]]
static struct value none = {1000, &list};
static struct value *get_none(struct value *unused) {
  if (!bug)
    INCREF(&none);
  return &none;
}
static volatile struct builtin builtin = {get_none};

// REDEFINE: %{name} = ABORT
// REDEFINE: %{fails} = not --crash
// RUN: %{check}
// ABORT: deadbyte: note: a counted object (value list) has 1 reference but no owning pointer outside the stack
// ABORT: suspect: inspect takes a reference that it never drops

int main(int argc, char **argv) {
  CASE(EXCESS) {
    global = value_new();
    global->member = value_new();
    run();
  }
  CASE(TEARDOWN) run(), shut_down();
  CASE(BORROWED) builtin.call(NULL);
  CASE(ABORT) {
    run();
    assert(!all);
  }
}
