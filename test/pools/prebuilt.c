// An allocator in a library that was built without deadbyte, and that also
// allocates and frees where no hook sees it.
// RUN: %clang -O2 -shared -fPIC -DLIBRARY %s -o %t.so
// RUN: %deadbyte_cc -O2 -DMODE=wrap %s %t.so -o %t && %python %S/Inputs/expect.py %s wrap %run %t
// RUN: %deadbyte_cc -O2 -DMODE=observe %s %t.so -o %t && %python %S/Inputs/expect.py %s observe %run %t
#ifdef LIBRARY
#include "Inputs/allocators.h"
static struct slab only;
void *cell_get(size_t n) {
  static char memory[8 * SLOT];
  if (!only.memory)
    slab_init(&only, memory, sizeof memory);
  return slab_get(&only, n);
}
void cell_put(void *p) { slab_put(&only, p); }
char *cell_copy(const char *text) { return strcpy(cell_get(SLOT), text); }
void cell_consume(void *p) { cell_put(p); }
#else
#include "Inputs/cases.h"
#include <deadbyte.h>

#define ALLOC(...) DEADBYTE_ALLOC(__VA_ARGS__)
ALLOC(cell, size=n, mode=MODE, budget=24, needs_frees=false) void *cell_get(size_t n);
DEADBYTE_FREE(cell, ptr=p) void cell_put(void *p);
char *cell_copy(const char *text);
void cell_consume(void *p);

// EXPECT(wrap,observe) after_free: use-after-free: write of 1 byte, 9 bytes into a freed 24-byte block of cell
static void after_free(void) {
  void (*volatile put)(void *) = cell_put;
  char *p = cell_get(24);
  put(p);
  if (bug)
    p[9] = 1;
}

// EXPECT(wrap) overflow: overflow: write of 1 byte, 0 bytes after a 24-byte block of cell
static void overflow(void) {
  char *p = cell_get(24);
  p[23 + bug] = 1;
  cell_put(p);
}

static void unseen_calls(void) {
  const char *text = "more than the 24 bytes that this slot last held";
  for (int i = 0; i < 20; ++i) {
    (i % 2 ? cell_put : cell_consume)(cell_get(24));
    char *copy = cell_copy(text);
    sink = strlen(copy) + copy[i];
    (i % 3 ? cell_consume : cell_put)(copy);
  }
}

RUN_CASES(CASE(after_free), CASE(overflow), CASE(unseen_calls))
#endif
