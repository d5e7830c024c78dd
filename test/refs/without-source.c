// Without the source's text, two releases in a row are still told apart by the
// fields that they read.
// RUN: cp %s %t.c && %deadbyte_cc %t.c -o %t && rm %t.c
// RUN: not %run %t bug 2>&1 | FileCheck %s --implicit-check-not='twice in a row'
// RUN: %run %t 2>&1 | count 0
#include <deadbyte.h>
#include <stdlib.h>

struct text {
  int refs;
};
struct entry {
  struct text *key, *value;
};

DEADBYTE_RETAIN(text, object=t, count=refs)
static struct text *hold(struct text *t) { return ++t->refs, t; }
DEADBYTE_RELEASE(text, object=t, count=refs)
static void drop(struct text *t) {
  if (!--t->refs)
    free(t);
}

static void fill(struct entry *e, struct text *t, int forgets) {
  e->key = forgets ? t : hold(t);
  e->value = hold(t);
}

// CHECK: deadbyte: release-after-free
// CHECK: suspect: clear drops
static void clear(struct entry *e) {
  drop(e->key);
  drop(e->value);
}

int main(int argc, char **argv) {
  struct text *t = malloc(sizeof *t);
  t->refs = 1;
  struct entry e;
  fill(&e, t, argc > 1);
  drop(t);
  clear(&e);
}
