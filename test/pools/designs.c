// Allocators that are not a plain free list, and that must work with no more than
// their functions named.
// RUN: %deadbyte_cc -O0 -pthread %s -o %t && %python %S/Inputs/expect.py %s any %run %t
// RUN: %deadbyte_cc -O2 -pthread %s -o %t && %python %S/Inputs/expect.py %s any %run %t
#include "Inputs/allocators.h"
#include "Inputs/cases.h"
#include <assert.h>
#include <deadbyte.h>
#include <pthread.h>

static unsigned below(unsigned limit) {
  static uint64_t state;
  state = state * 6364136223846793005 + 1442695040888963407;
  return (state >> 33) % limit;
}

// A free that came late would cut the stack under live blocks.
DEADBYTE_ALLOC(stack, pool=a, size=n)
static void *push(struct arena *a, size_t n) { return arena_alloc(a, n); }
DEADBYTE_FREE(stack, pool=a, ptr=p)
static void pop(struct arena *a, char *p) {
  assert(p < a->memory + a->used);
  a->used = p - a->memory;
}

static void descend(struct arena *a, int depth) {
  char *p = memset(push(a, 40), depth, 40);
  for (int i = 0; depth && i < 3; ++i)
    descend(a, depth - 1);
  EXPECT(p[0] == depth && p[39] == depth);
  pop(a, p);
  if (bug)
    sink = p[3];
}

// EXPECT(any) last_in_first_out: use-after-free: read of 1 byte, 3 bytes into a freed 40-byte block of stack
static void last_in_first_out(void) {
  static char memory[1024];
  static struct arena a = {memory, sizeof memory};
  descend(&a, 5);
  EXPECT(a.used == 0);
}

// This one looks alike, but takes its blocks back in any order.
static char cells[8][32];
static unsigned taken;
DEADBYTE_ALLOC(bitmap, size=n)
static void *cell_get(size_t n) {
  if (n > sizeof *cells || taken == 0xFF)
    abort();
  int index = __builtin_ctz(~taken);
  taken |= 1U << index;
  return cells[index];
}
DEADBYTE_FREE(bitmap, ptr=p)
static void cell_put(char *p) { taken &= ~(1U << (p - *cells) / sizeof *cells); }

// EXPECT(any) aborts_when_full: use-after-free: read of 1 byte, 0 bytes into a freed 32-byte block of bitmap
static void aborts_when_full(void) {
  for (int i = 0; i < 100; ++i)
    cell_put(cell_get(1 + i % 32));
  char *old = cell_get(32);
  cell_put(old);
  char *fresh = cell_get(32);
  EXPECT(fresh != old);
  if (bug)
    sink = *old;
  cell_put(fresh);
}

DEADBYTE_ALLOC(exact, pool=a, size=n)
static void *exact_alloc(struct arena *a, size_t n) {
  if (n > a->bytes - a->used) {
    fputs("full\n", stderr);
    exit(3);
  }
  a->used += n;
  return a->memory + a->used - n;
}

// EXPECT(any) exits_when_full: overflow: write of 1 byte, 0 bytes after a 64-byte block of exact
static void exits_when_full(void) {
  static char memory[16 * 64];
  static struct arena a = {memory, sizeof memory};
  for (int i = 0; i < 16; ++i)
    ((volatile char *)exact_alloc(&a, 64))[63 + (bug && i == 15)] = 1;
}

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
DEADBYTE_ALLOC(strict, pool=s, size=n)
static void *strict_get(struct slab *s, size_t n) {
  pthread_mutex_lock(&lock);
  assert(n <= SLOT);
  void *p = slab_get(s, n);
  pthread_mutex_unlock(&lock);
  return p;
}

// EXPECT(any) asserts_its_size: overflow: write of 1 byte, 0 bytes after a 80-byte block of strict
static void asserts_its_size(void) {
  static void *memory[2 * SLOT / sizeof(void *)];
  static struct slab s;
  slab_init(&s, memory, sizeof memory);
  memset(strict_get(&s, SLOT), 1, SLOT);
  ((volatile char *)strict_get(&s, SLOT - 16))[SLOT - 17 + bug] = 1;
}

// Splitting and merging put headers where blocks have been.
static struct header {
  size_t size, is_free;
  struct header *next;
} *first;

DEADBYTE_ALLOC(fit, size=n)
static void *fit_get(size_t n) {
  n = (n + 7) & ~(size_t)7;
  struct header *h = first;
  while (h && !(h->is_free && h->size >= n))
    h = h->next;
  if (!h)
    return NULL;
  if (h->size > n + sizeof *h) {
    struct header *rest = (struct header *)((char *)(h + 1) + n);
    *rest = (struct header){h->size - n - sizeof *h, 1, h->next};
    *h = (struct header){n, 0, rest};
  }
  h->is_free = 0;
  return h + 1;
}
DEADBYTE_FREE(fit, ptr=p)
static void fit_put(void *p) {
  ((struct header *)p - 1)->is_free = 1;
  for (struct header *h = first; h; h = h->next)
    while (h->is_free && h->next && h->next->is_free)
      *h = (struct header){h->size + sizeof *h + h->next->size, 1, h->next->next};
}

// EXPECT(any) headers: use-after-free: read of 1 byte, 0 bytes into a freed
static void headers(void) {
  enum { BYTES = 8192, HELD = 20 };
  first = malloc(BYTES);
  *first = (struct header){BYTES - sizeof *first, 1};
  char *held[HELD] = {0};
  for (int step = 0; step < 5000; ++step) {
    char **p = &held[below(HELD)];
    if (*p)
      fit_put(*p);
    size_t n = 1 + below(200);
    *p = fit_get(n);
    EXPECT(((struct header *)*p)[-1].size >= n);
  }
  for (int i = 0; i < HELD; ++i)
    fit_put(held[i]);
  if (bug)
    sink = *held[0];
}

RUN_CASES(CASE(last_in_first_out), CASE(aborts_when_full), CASE(exits_when_full),
          CASE(asserts_its_size), CASE(headers))
