// The suspect is the user's line, however the program is written and optimised.
// RUN: %deadbyte_cc -O0 %s -o %t0
// RUN: %deadbyte_cc -O2 %s -o %t2
// DEFINE: %{name} =
// DEFINE: %{check} = %run %t0 %{name} 2>&1 | count 0 && \
// DEFINE:   %run %t2 %{name} 2>&1 | count 0 && \
// DEFINE:   not %run %t0 %{name} bug 2>&1 | FileCheck %s --check-prefix=%{name} && \
// DEFINE:   not %run %t2 %{name} bug 2>&1 | FileCheck %s --check-prefix=%{name}
#include "Inputs/obj.h"

static volatile int sink;

// A constructor of any name hands its reference to the caller.
// REDEFINE: %{name} = MAKER
// RUN: %{check}
// MAKER: +1 spawn blame.c:[[#@LINE+10]] in maker
// MAKER: suspect: maker takes 100 references but drops only 99, at blame.c:[[#@LINE+11]]
APART struct obj *spawn(void) {
  struct obj *o = calloc(1, sizeof *o);
  o->rc = 1;
  return o;
}

APART void maker(void) {
  sink = 0;
  struct obj *o = spawn();
  for (volatile int i = 0; i < 100; i++) {
    obj_retain(o);
    if (i != 7 || !bug)
      obj_release(o);
  }
  obj_release(o);
}

// REDEFINE: %{name} = TABLE
// RUN: %{check}
// TABLE: suspect: notify drops a reference that it never took, at blame.c:[[#@LINE+9]]
struct methods {
  void (*drop)(struct obj *);
};
static const struct methods own_methods = {obj_release};
static const struct methods *volatile methods = &own_methods;

APART void notify(struct obj *o) {
  if (bug)
    methods->drop(o);
}

static void table(void) {
  struct obj *o = obj_new();
  notify(o);
  obj_release(o);
}

// The two releases in a row are both the function's own.
// REDEFINE: %{name} = TWICE
// RUN: %{check}
// TWICE: references (obj)
// TWICE-NOT: suspect:
// TWICE: suspect: notify drops a reference that it never took
static void twice(void) {
  struct obj *o = obj_new();
  obj_retain(o);
  notify(o);
  obj_release(o);
  obj_release(o);
}

static struct obj *current;
DEADBYTE_RETURNS(obj, reference=borrowed)
static struct obj *get_current(void) { return current; }
DEADBYTE_STEALS(obj, object=o)
APART void set_current(struct obj *o) {
  obj_release(current);
  current = o;
}

// REDEFINE: %{name} = GIVEN
// RUN: %{check}
// GIVEN: references (obj)
// GIVEN-NOT: suspect:
// GIVEN: suspect: given drops a reference that it has given to set_current, at blame.c:[[#@LINE+5]]
static void given(void) {
  struct obj *o = obj_new();
  set_current(o);
  if (bug)
    obj_release(o);
  set_current(NULL);
}

// REDEFINE: %{name} = BORROWED
// RUN: %{check}
// BORROWED: references (obj)
// BORROWED-NOT: suspect:
// BORROWED: suspect: borrowed drops a reference that it only borrowed from get_current, at blame.c:[[#@LINE+5]]
static void borrowed(void) {
  set_current(obj_new());
  struct obj *o = get_current();
  if (bug)
    obj_release(o);
  set_current(NULL);
}

// REDEFINE: %{name} = FREED
// RUN: %{check}
// FREED: suspect: freed frees the object while it has 2 references, at blame.c:[[#@LINE+4]]
static void freed(void) {
  struct obj *o = obj_retain(obj_new());
  if (bug)
    free(o);
  obj_release(o);
  obj_release(o);
}

// An interpreter sets a value's type after its count, allocates all values in
// one place, and has many cases that end alike.
struct value {
  DEADBYTE_WATCH(value, type_name=kind) int refs;
  DEADBYTE_WEAK_LINK(value) struct value *next;
  const char *kind;
  struct value *item;
};
static struct value *all, *stack[4], *saved;

APART void destroy(struct value *v) {
  struct value **link = &all;
  while (*link != v)
    link = &(*link)->next;
  *link = v->next;
  if (v->item && --v->item->refs == 0)
    destroy(v->item);
  free(v);
}

#define DROP(v) do { struct value *old = v; if (--old->refs == 0) destroy(old); } while (0)

DEADBYTE_TEARDOWN(value) APART void shut_down(void) {
  for (struct value *v; (v = all); free(v))
    all = v->next;
}

// REDEFINE: %{name} = CASES
// RUN: %{check}
// CASES: references (value list)
// CASES: suspect: {{.*}}, at blame.c:[[#@LINE+20]]
// REDEFINE: %{name} = HELD
// RUN: %{check}
// HELD: suspect: {{.*}}, at blame.c:[[#@LINE+13]]
APART void run(const char *code) {
  for (struct value **top = stack; *code; code++)
    switch (*code) {
    case 'n':
      *++top = calloc(1, sizeof **top);
      (*top)->refs = 1;
      (*top)->kind = "list";
      (*top)->next = all;
      all = *top;
      break;
    case 'a': top[-1]->item = *top, top--; break;
    case 's':
      (saved = *top)->refs++;
      break;
    case 'p': DROP(*top--); break;
    case 'c':
      DROP(saved);
      break;
    }
  shut_down();
}

int main(int argc, char **argv) {
  CASE(MAKER) maker();
  CASE(TABLE) table();
  CASE(TWICE) twice();
  CASE(GIVEN) given();
  CASE(BORROWED) borrowed();
  CASE(FREED) freed();
  CASE(CASES) run(bug ? "nsccp" : "nscp");
  CASE(HELD) run(bug ? "nnasp" : "nnaspc");
}
