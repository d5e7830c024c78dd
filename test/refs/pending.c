// A pointer that lacks its retain is used before it is released. The report
// names that release, which is in no history, and the line that kept it.
// RUN: %deadbyte_cc -O0 %s %S/Inputs/containers.c -o %t0
// RUN: %deadbyte_cc -O2 %s %S/Inputs/containers.c -o %t2
// DEFINE: %{name} =
// DEFINE: %{check} = %run %t0 %{name} 2>&1 | count 0 && \
// DEFINE:   %run %t2 %{name} 2>&1 | count 0 && \
// DEFINE:   not %run %t0 %{name} bug 2>&1 | FileCheck %s --check-prefix=%{name} && \
// DEFINE:   not %run %t2 %{name} bug 2>&1 | FileCheck %s --check-prefix=%{name}
#include "Inputs/containers.h"
#include "Inputs/obj.h"
#include <stddef.h>

static volatile int sink;

// REDEFINE: %{name} = FIELD
// RUN: %{check}
// FIELD: deadbyte: use-after-free:
// FIELD: still pointed to from offset 16 of the 32-byte block allocated by view_open pending.c:[[#@LINE+9]]
// FIELD-NEXT: suspect: view_open pending.c:[[#@LINE+11]] keeps the pointer without a retain, and view_close has yet to release it, at pending.c:[[#@LINE+17]]
struct view {
  long id;
  struct obj *style, *text;
  long width;
};

APART struct view *view_open(struct obj *style, struct obj *text) {
  struct view *v = malloc(sizeof *v);
  v->style = obj_retain(style);
  v->width = 80;
  v->text = bug ? text : obj_retain(text);
  return v;
}

APART void view_close(struct view *v) {
  obj_release(v->style);
  obj_release(v->text);
  free(v);
}

APART void measure(struct obj *o) { sink = o->len; }

static void field(void) {
  struct obj *style = obj_new(), *text = obj_new();
  struct view *v = view_open(style, text);
  obj_release(style);
  obj_release(text);
  measure(v->text);
  view_close(v);
}

// The field has its reference here, so it is not accused.
// REDEFINE: %{name} = INNOCENT
// RUN: %{check}
// INNOCENT: still pointed to from offset 8
// INNOCENT-NEXT: suspect: careless drops the reference of a pointer that is still kept
// INNOCENT-NOT: without a retain
APART void careless(struct obj *o) { obj_release(o); }

static void innocent(void) {
  struct obj *style = obj_new();
  struct view *v = view_open(style, NULL);
  obj_release(style);
  if (bug)
    careless(v->style);
  measure(v->style);
  view_close(v);
}

// REDEFINE: %{name} = RELEASED
// RUN: %{check}
// RELEASED: deadbyte: release-after-free:
// RELEASED: suspect: view_close drops a reference that it never took (view_open pending.c:{{[0-9]+}} keeps the pointer without a retain)
static void released(void) {
  struct obj *text = obj_new();
  struct view *v = view_open(NULL, text);
  obj_release(text);
  view_close(v);
}

// REDEFINE: %{name} = ARRAY
// RUN: %{check}
// ARRAY: suspect: shelf_add pending.c:[[#@LINE+8]] keeps the pointer without a retain, and shelf_clear has yet to release it, at pending.c:[[#@LINE+13]]
struct shelf {
  int used;
  struct obj **items;
};

APART void shelf_add(struct shelf *s, struct obj *o) {
  s->items = realloc(s->items, (s->used + 1) * sizeof o);
  s->items[s->used++] = bug ? o : obj_retain(o);
}

APART void shelf_clear(struct shelf *s) {
  while (s->used)
    obj_release(s->items[--s->used]);
  free(s->items);
}

static void array(void) {
  struct shelf s = {0};
  struct obj *o = obj_new();
  shelf_add(&s, o);
  obj_release(o);
  measure(o);
  shelf_clear(&s);
}

// REDEFINE: %{name} = QUEUE
// RUN: %{check}
// QUEUE: suspect: post pending.c:[[#@LINE+9]] keeps the pointer without a retain, and discard has yet to release it, at pending.c:[[#@LINE+14]]
struct office {
  int open;
  struct queue inbox;
};

APART void post(struct office *at, struct obj *o) {
  if (!bug)
    obj_retain(o);
  queue_push(&at->inbox, o);
}

APART void discard(struct office *at) {
  struct obj *o = queue_pop(&at->inbox);
  obj_release(o);
}

static void queue(void) {
  struct office at = {0};
  struct obj *o = obj_new();
  post(&at, o);
  obj_release(o);
  measure(o);
  discard(&at);
}

// REDEFINE: %{name} = CALLBACK
// RUN: %{check}
// CALLBACK: suspect: callback pending.c:[[#@LINE+8]] keeps the pointer without a retain, and finish has yet to release it, at pending.c:[[#@LINE+1]]
static void finish(void *o) { obj_release(o); }
static void work(void *o) { measure(o); }

static void callback(void) {
  struct obj *o = obj_new();
  if (!bug)
    obj_retain(o);
  run_later(work, o, finish);
  obj_release(o);
  run_pending();
}

// REDEFINE: %{name} = GLOBAL
// RUN: %{check}
// GLOBAL: suspect: choose pending.c:[[#@LINE+2]] keeps the pointer without a retain, and forget has yet to release it, at pending.c:[[#@LINE+3]]
static struct obj *chosen;
APART void choose(struct obj *o) { chosen = bug ? o : obj_retain(o); }
APART void forget(void) { obj_release(chosen); }

static void global(void) {
  struct obj *o = obj_new();
  choose(o);
  obj_release(o);
  measure(chosen);
  forget();
}

// REDEFINE: %{name} = LOCAL
// RUN: %{check}
// LOCAL: suspect: local has yet to drop a reference, and none is left, at pending.c:[[#@LINE+8]]
APART struct obj *text_of(struct view *v) { return v->style; }

static void local(void) {
  struct view *v = view_open(obj_new(), NULL);
  struct obj *kept = text_of(v);
  obj_release(v->style), bug ? 0 : obj_retain(kept), view_close(v);
  measure(kept);
  obj_release(kept);
}

// A library that is not checked frees the object, so it has no history. The
// struct that holds it lies behind a header.
// REDEFINE: %{name} = UNSEEN
// RUN: %{check}
// UNSEEN: references: checked code took and dropped none while it lived
// UNSEEN: suspect: {{.*}} keeps the pointer without a retain, and view_close has yet to release it
static void unseen(void) {
  struct obj *other = obj_new(), *text = obj_new();
  obj_release(other);
  char *block = calloc(1, 16 + sizeof(struct view));
  struct view *volatile v = (struct view *)(block + 16);
  memcpy(block + 16 + offsetof(struct view, text), &text, sizeof text);
  if (bug)
    free(text);
  sink = v->text->len;
  free(text), free(block);
}

// A block that was never counted gets no word about references.
// REDEFINE: %{name} = PLAIN
// RUN: %{check}
// PLAIN: deadbyte: use-after-free:
// PLAIN-NOT: {{references|suspect}}
static void plain(void) {
  obj_release(obj_new());
  int *volatile *lookalike = calloc(4, sizeof *lookalike);
  lookalike[2] = calloc(1, sizeof(int));
  if (bug)
    free(lookalike[2]);
  sink = *lookalike[2];
  free(lookalike[2]), free((void *)lookalike);
}

int main(int argc, char **argv) {
  CASE(FIELD) field();
  CASE(INNOCENT) innocent();
  CASE(RELEASED) released();
  CASE(ARRAY) array();
  CASE(QUEUE) queue();
  CASE(CALLBACK) callback();
  CASE(GLOBAL) global();
  CASE(LOCAL) local();
  CASE(UNSEEN) unseen();
  CASE(PLAIN) plain();
}
