// Where the evidence is weak, a suspect's reason says so.
// RUN: %deadbyte_cc -O0 -pthread %s -o %t
// DEFINE: %{name} =
// DEFINE: %{check} = %run %t %{name} 2>&1 | count 0 && \
// DEFINE:   not %run %t %{name} bug 2>&1 | FileCheck %s --check-prefix=%{name}
#include "Inputs/obj.h"
#include <pthread.h>

static struct obj *volatile kept;

// REDEFINE: %{name} = ABANDONED
// RUN: %{check}
// ABANDONED: suspect: abandoned creates the object and never drops its reference, at reasons.c:[[#@LINE+6]]
APART void peek(struct obj *o) {
  obj_retain(o);
  obj_release(o);
}
APART void abandoned(void) {
  struct obj *o = obj_new();
  peek(o);
  if (!bug)
    obj_release(o);
}

// REDEFINE: %{name} = OWNER
// RUN: %{check}
// OWNER:      suspect: keep takes a reference that it never drops
// OWNER-NEXT: suspect: owner takes a reference that it may not drop, at reasons.c:[[#@LINE+3]]
APART void keep(struct obj *o) { obj_retain(o); }
APART void owner(void) {
  struct obj *o = obj_new();
  if (bug)
    keep(o);
  obj_release(o);
}

// REDEFINE: %{name} = EARLY
// RUN: %{check}
// EARLY: suspect: early drops its reference, perhaps too early, at reasons.c:[[#@LINE+4]]
APART void early(void) {
  struct obj *o = obj_new();
  if (bug)
    obj_release(o);
  o->len = 1;
  if (!bug)
    obj_release(o);
}

// REDEFINE: %{name} = BALANCED
// RUN: %{check}
// BALANCED: suspect: empty drops a reference, though that seems to balance between fill and empty
struct box {
  struct obj *item;
};
APART void fill(struct box *b, struct obj *o) { b->item = obj_retain(o); }
APART void empty(struct box *b) { obj_release(b->item); }
APART void balanced(void) {
  struct box b;
  struct obj *o = obj_new();
  fill(&b, o);
  obj_release(o);
  empty(&b);
  if (bug)
    o->len = 1;
}

// REDEFINE: %{name} = PREBUILT
// RUN: %{check}
// PREBUILT: suspect: prebuilt code drops a reference through library_drop
void library_release(void *o);
static pthread_key_t key;
static void *lend(void *o) {
  pthread_setspecific(key, bug ? o : NULL);
  return NULL;
}
APART void prebuilt(void) {
  struct obj *o = obj_new();
  pthread_t thread;
  pthread_key_create(&key, library_release);
  pthread_create(&thread, NULL, lend, o);
  pthread_join(thread, NULL);
  obj_release(o);
}

int main(int argc, char **argv) {
  CASE(ABANDONED) abandoned();
  CASE(OWNER) owner();
  CASE(EARLY) early();
  CASE(BALANCED) balanced();
  CASE(PREBUILT) prebuilt();
}

#line 1 "/usr/include/library.h"
DEADBYTE_RELEASE(obj, object=o, count=rc)
void library_drop(struct obj *o) {
  if (--o->rc == 0)
    free(o);
}
void library_release(void *o) { library_drop(o); }
