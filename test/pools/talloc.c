// REQUIRES: libtalloc-dev
// RUN: %deadbyte_cc -O2 -fplugin-arg-deadbyte-rules=talloc %s -o %t -ltalloc
// RUN: %python %S/Inputs/expect.py %s any %t
#include "Inputs/cases.h"
#include <assert.h>
#include <talloc.h>

// EXPECT(any) in_pool: use-after-free: write of 4 bytes, 4 bytes into a freed 40-byte block of talloc
static void in_pool(void) {
  void *pool = talloc_pool(NULL, 4096), *other = talloc_new(pool);
  void *parent = talloc_size(pool, 8);
  int *numbers = talloc_zero_array(talloc_new(parent), int, 10);
  assert(talloc_array_length(numbers) == 10);
  talloc_free(bug ? parent : other);
  numbers[1] = 1;
  talloc_free(pool);
}

// EXPECT(any) after_parent: use-after-free: read of 1 byte, 0 bytes into a freed 24-byte block of talloc
static void after_parent(void) {
  void *first = talloc_new(NULL), *second = talloc_new(NULL);
  char *p = talloc_zero_size(first, 24);
  if (!bug)
    talloc_steal(second, p);
  talloc_free(first);
  sink = *p;
  talloc_free(second);
}

// EXPECT(any) after_children: use-after-free: read of 1 byte, 0 bytes into a freed 16-byte block of talloc
static void after_children(void) {
  void *pool = talloc_pool(NULL, 4096);
  char *parent = talloc_size(pool, 8), *p = talloc_zero_size(parent, 16);
  parent = talloc_realloc_size(NULL, parent, 200);
  talloc_free_children(bug ? parent : p);
  sink = *p;
  talloc_free(pool);
}

// The functions behind these macros differ between versions.
// EXPECT(any) array: use-after-free: read of 1 byte, 0 bytes into a freed 12-byte block of talloc
static void array(void) {
  void *pool = talloc_pool(NULL, 4096);
  char *p = (char *)talloc_array(pool, int, 3);
  talloc_free(bug ? p : NULL);
  sink = *p;
  talloc_free(pool);
}

// EXPECT(any) grown_array: use-after-free: read of 1 byte, 0 bytes into a freed 80-byte block of talloc
static void grown_array(void) {
  void *pool = talloc_pool(NULL, 4096), *small = talloc_zero_size(pool, 8);
  char *p = (char *)talloc_realloc(pool, small, int, 20);
  talloc_free(bug ? p : NULL);
  sink = *p;
  talloc_free(pool);
}

// EXPECT(any) double_free: double-free
static void double_free(void) {
  void *pool = talloc_pool(NULL, 4096), *p = talloc_size(pool, 8);
  talloc_size(pool, 8);
  for (int i = 0; i <= bug; ++i)
    talloc_free(p);
  talloc_free(pool);
}

static int refusals;
static int refuse(char *p) { return *p && refusals-- ? -1 : 0; }
// A reference and a destructor keep their blocks alive.
static void survivors(void) {
  void *pool = talloc_pool(NULL, 4096), *parent = talloc_new(pool);
  char *shared = talloc_zero_size(parent, 8), *stubborn = talloc_size(parent, 8);
  *stubborn = refusals = 1;
  talloc_reference(pool, shared);
  talloc_set_destructor(stubborn, refuse);
  talloc_free(parent);
  *shared = *stubborn;
  talloc_free(stubborn);
  talloc_free(pool);
}

// The library hands out freed memory again, with the very same bytes in it.
static void reused_unseen(void) {
  void *pool = talloc_pool(NULL, 4096);
  char *p = talloc_memdup(pool, "hello", 6);
  talloc_free(p);
  char *again = talloc_strdup(pool, "hello");
  assert(again == p);
  sink = *again;
  talloc_free(again);
  talloc_free(pool);
}

RUN_CASES(CASE(in_pool), CASE(after_parent), CASE(after_children),
          CASE(array), CASE(grown_array), CASE(double_free), CASE(survivors),
          CASE(reused_unseen))
