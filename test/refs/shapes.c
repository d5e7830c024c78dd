// Counts that macros change, that are biased or immortal, that lie before the
// object, or that cannot be read; and changes that prebuilt code makes.
// RUN: %clang -c -O1 -DPREBUILT %s -o %t.o
// DEFINE: %{build} = %deadbyte_cc -fplugin-arg-deadbyte-rules=%S/Inputs/shapes.yaml %s %t.o
// RUN: %{build} -O0 -o %t0
// RUN: %{build} -O2 -o %t2
// DEFINE: %{name} =
// DEFINE: %{check} = %run %t0 %{name} 2>&1 | count 0 && \
// DEFINE:   %run %t2 %{name} 2>&1 | count 0 && \
// DEFINE:   not %run %t0 %{name} bug 2>&1 | FileCheck %s --check-prefix=%{name} && \
// DEFINE:   not %run %t2 %{name} bug 2>&1 | FileCheck %s --check-prefix=%{name}
#include "Inputs/cases.h"
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

struct cell {
  short pad;
  int uses;
};
struct handle;
struct handle *handle_open(void);
void handle_ref(struct handle *h);
void handle_unref(struct handle *h);
void library_drop(struct cell *c);

#ifdef PREBUILT
struct handle {
  int refs;
};
struct handle *handle_open(void) {
  struct handle *h = malloc(sizeof *h);
  h->refs = 1;
  return h;
}
void handle_ref(struct handle *h) { h->refs++; }
void handle_unref(struct handle *h) {
  if (!--h->refs)
    free(h);
}
void library_drop(struct cell *c) { c->uses--; }
#else

static volatile int sink;
#define HOLD(c) ((c)->uses++)
#define DROP(c) (--(c)->uses ? (void)0 : free(c))

static struct cell *cell_new(void) {
  struct cell *c = malloc(sizeof *c);
  c->uses = 1;
  return c;
}

// REDEFINE: %{name} = MACRO
// RUN: %{check}
// MACRO: deadbyte: release-after-free:
// MACRO: suspect: lend drops a reference that it never took, at shapes.c:[[#@LINE+4]]
static void lend(struct cell *c) {
  if (!bug)
    HOLD(c);
  DROP(c);
}

// REDEFINE: %{name} = GAP
// RUN: %{check}
// GAP: -1 prebuilt code after shapes.c:[[#@LINE+3]] in gap
static void gap(void) {
  struct cell *c = cell_new();
  HOLD(c);
  if (bug)
    library_drop(c);
  DROP(c);
  DROP(c);
}

// The count is stored less one, before the characters; -9 marks a constant.
// REDEFINE: %{name} = STRING
// RUN: %{check}
// STRING: deadbyte: use-after-free:
// STRING: references (text): 2 taken, 2 dropped
// STRING: suspect: strings drops a reference twice in a row
static void text_share(char *s) {
  if (((int64_t *)s)[-1] >= 0)
    ((int64_t *)s)[-1]++;
}
static void text_free(char *s) {
  if (((int64_t *)s)[-1] >= 0 && ((int64_t *)s)[-1]-- == 0)
    free(s - 8);
}

static void strings(void) {
  static struct {
    int64_t count;
    char text[8];
  } constant = {-9, "fixed"};
  for (int i = 0; i < 20; i++)
    text_free(constant.text);
  char *s = (char *)calloc(1, 16) + 8;
  text_share(s);
  text_free(s);
  if (bug) text_free(s);
  sink = *s;
  text_free(s);
}

// REDEFINE: %{name} = OPAQUE
// RUN: %{check}
// OPAQUE: deadbyte: release-after-free: release of a freed object (handle)
// OPAQUE: suspect: borrow drops a reference that it never took, at shapes.c:[[#@LINE+4]]
static void borrow(struct handle *h) {
  if (!bug)
    handle_ref(h);
  handle_unref(h);
}

// Neither a slot of a static pool at zero, nor a tagged integer, is an error.
// One release too many is.
// REDEFINE: %{name} = POOL
// RUN: %{check}
// POOL: deadbyte: over-release: release of an object whose count is already 0
// POOL: references (slot): 1 taken, 1 dropped
struct slot {
  uint8_t refs;
  char name;
};
static struct slot slots[4] = {{0, 'a'}, {0, 'b'}};
static void slot_put(struct slot *s) {
  if ((uintptr_t)s > 100)
    s->refs--;
}

static void pool(void) {
  for (int i = 0; i < 40; i++) {
    slots[i % 4].refs = 1;
    slot_put(&slots[i % 4]);
    slot_put((struct slot *)(uintptr_t)(2 * i + 1));
  }
  if (bug)
    slot_put(&slots[1]);
}

// What is stored in the count of an object that has ended is no release.
// REDEFINE: %{name} = MARKED
// RUN: %{check}
// MARKED: deadbyte: over-release: release of an object whose count is already 0
static void marked(void) {
  struct cell *c = cell_new();
  c->uses--;
  c->uses = -1;
  c->uses = 1;
  c->uses--;
  c->uses = sink - 77;
  c->uses = 1;
  for (int i = 0; i <= bug; i++) {
    int fewer = c->uses - 1;
    c->uses = fewer;
  }
  free(c);
}

int main(int argc, char **argv) {
  CASE(MACRO) {
    struct cell *c = cell_new();
    lend(c);
    DROP(c);
  }
  CASE(GAP) gap();
  CASE(STRING) strings();
  CASE(OPAQUE) {
    struct handle *h = handle_open();
    borrow(h);
    handle_unref(h);
  }
  CASE(POOL) pool();
  CASE(MARKED) marked();
}
#endif
