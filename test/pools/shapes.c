// The shapes of real allocators, each with its own heap.
// RUN: %deadbyte_cc -O0 -pthread %s -o %t && %python %S/Inputs/expect.py %s any %run %t
// RUN: %deadbyte_cc -O2 -pthread %s -o %t && %python %S/Inputs/expect.py %s any %run %t
#include "Inputs/allocators.h"
#include "Inputs/cases.h"
#include <deadbyte.h>
#include <pthread.h>

static struct slab *new_slab(size_t slots) {
  static struct slab all[32], *next = all;
  slab_init(next, malloc(slots * SLOT), slots * SLOT);
  return next++;
}

// A free that reads its block finds it as the program left it.
static unsigned long checksum;
DEADBYTE_ALLOC(reading, pool=s, size=n)
static void *reading_get(struct slab *s, size_t n) { return slab_get(s, n); }
DEADBYTE_FREE(reading, pool=s, ptr=p)
static void reading_put(struct slab *s, long *p, const char *note, int weight) {
  checksum += p[1] * weight + *note;
  slab_put(s, p);
}
DEADBYTE_WALKER(reading, pool=s)
static size_t reading_count(struct slab *s) { return slab_count_free(s); }

// EXPECT(any) free_reads_block: use-after-free: read of 8 bytes, 8 bytes into a freed 16-byte block of reading
static void free_reads_block(void) {
  struct slab *s = new_slab(4);
  long *p = NULL;
  for (int i = 1; i <= 100; ++i) {
    p = reading_get(s, 2 * sizeof *p);
    p[1] = i;
    reading_put(s, p, "\1", 2);
  }
  if (bug)
    checksum += p[1];
  EXPECT(reading_count(s) == 4 && checksum == 100 * 101 + 100);
}

// A pool has as many blocks as without us, whether or not a pad fits.
static void capacity(void) {
  struct slab *s = new_slab(8);
  for (int round = 0; round < 4; ++round) {
    long *held[9];
    int count = 0;
    while ((held[count] = reading_get(s, round % 2 ? SLOT : 24)))
      held[count++][1] = 0;
    EXPECT(count == 8);
    while (count)
      reading_put(s, held[--count], "", 0);
  }
}

DEADBYTE_ALLOC(bump, pool=a, size=n)
static void *bump(struct arena *a, size_t n) { return arena_alloc(a, n); }
DEADBYTE_RESET(bump, pool=a)
static void bump_reset(struct arena *a) { a->used = 0; }

// EXPECT(any) full_arena: overflow: write of 1 byte, 0 bytes after a 32-byte block of bump
static void full_arena(void) {
  static char memory[32 * 32];
  struct arena a = {memory, sizeof memory};
  for (int round = 0; round < 2; ++round) {
    int count = 0;
    for (char *p; (p = bump(&a, 32)); ++count)
      p[31 + (bug && count == 31)] = 1;
    EXPECT(count == 32);
    bump_reset(&a);
  }
}

DEADBYTE_NO_CHECKS static unsigned peek(volatile unsigned *p) { return *p; }
static void fill_bytes(void) {
  struct slab *s = new_slab(4);
  unsigned *p = reading_get(s, 16);
  EXPECT(peek(p) == 0xcdcdcdcd && peek(p + 4) == 0xfdfdfdfd);
  reading_put(s, (long *)p, "", 0);
  EXPECT(peek(p) == 0xdddddddd);
}

// Where running dry does not return, a budget prevents it.
DEADBYTE_ALLOC(strict, pool=s, size=n, budget=64)
static void *strict_get(struct slab *s, size_t n) {
  EXPECT(s->free);
  return slab_get(s, n);
}
DEADBYTE_FREE(strict, pool=s, ptr=p)
static void strict_put(struct slab *s, void *p) { slab_put(s, p); }

// EXPECT(any) budget: use-after-free: read of 1 byte, 0 bytes into a freed 32-byte block of strict
static void budget(void) {
  struct slab *s = new_slab(3);
  char *old = NULL;
  for (int i = 0; i < 20; ++i) {
    char *p = strict_get(s, 32);
    sink = *(bug && i == 19 ? old : p);
    strict_put(s, old = p);
  }
}

// Objects whose generation may be read after their free.
DEADBYTE_ALLOC(typed, size=32, keep=8)
static long *typed_get(void) {
  static long object[4];
  return object;
}
DEADBYTE_FREE(typed, ptr=p)
static void typed_put(long *p) { ++p[0]; }

// EXPECT(any) kept_bytes: use-after-free: read of 8 bytes, 8 bytes into a freed 32-byte block of typed
static void kept_bytes(void) {
  long *p = typed_get();
  EXPECT(p[0] == 0);
  typed_put(p);
  EXPECT(p[bug] <= 1);
}

// The block comes back through a parameter, and a free can refuse.
DEADBYTE_ALLOC(status, pool=s, size=n, result=*out, if=result == 0)
static int status_get(struct slab *s, void **out, unsigned char n) {
  void *p = slab_get(s, n);
  if (p)
    *out = p;
  return p ? 0 : -12;
}
DEADBYTE_FREE(status, pool=s, ptr=p, if=result == 0)
static int status_put(struct slab *s, void *p, int refuse) {
  if (!refuse)
    slab_put(s, p);
  return refuse;
}

// EXPECT(any) refused_free: use-after-free: write of 1 byte, 9 bytes into a freed 10-byte block of status
static void refused_free(void) {
  struct slab *s = new_slab(1);
  void *p = NULL, *none = &none;
  EXPECT(status_get(s, &p, 10) == 0);
  EXPECT(status_get(s, &none, 10) == -12 && none == &none);
  EXPECT(status_put(s, p, !bug) == !bug);
  ((char *)p)[9] = 1;
  EXPECT(status_put(s, p, 0) == 0);
  // The pad would not fit the parameter, which would wrap round to 10.
  EXPECT(status_get(s, &p, 250) == -12);
}

// A header before each block, a size query and a realloc that grows in place.
DEADBYTE_ALLOC(headed, pool=a, size=n)
static void *headed_get(struct arena *a, size_t n) {
  size_t *p = arena_alloc(a, n + sizeof *p);
  *p = n;
  return p + 1;
}
DEADBYTE_SIZE_OF(headed, ptr=p)
static size_t headed_size(void *p) { return ((size_t *)p)[-1]; }
DEADBYTE_FREE(headed, ptr=p)
static void headed_put(void *p) { memset(p, 0, headed_size(p)); }
DEADBYTE_REALLOC(headed, pool=a, ptr=p, size=n)
static void *headed_resize(struct arena *a, void *p, size_t n) {
  if (n <= headed_size(p))
    return p;
  void *larger = memcpy(headed_get(a, n), p, headed_size(p));
  headed_put(p);
  return larger;
}

// EXPECT(any) resized: use-after-free: read of 1 byte, 0 bytes into a freed 20-byte block of headed
// EXPECT(any) shrunk: overflow: read of 1 byte, 0 bytes after a 6-byte block of headed
static void resize(int stale, int past) {
  static _Alignas(8) char memory[1024];
  static struct arena a = {memory, sizeof memory};
  char *p = strcpy(headed_get(&a, 20), "hello");
  EXPECT(headed_size(p) == 20);
  char *q = headed_resize(&a, p, 50);
  EXPECT(headed_size(q) == 50 && q[49] == (char)0xcd && *(stale ? p : q) == 'h');
  q = headed_resize(&a, q, 6);
  EXPECT(q[5 + past] == 0);
  headed_put(q);
}
static void resized(void) { resize(bug, 0); }
static void shrunk(void) { resize(0, bug); }

// An empty block shares its address with the next one.
DEADBYTE_ALLOC(empty, pool=a, size=n)
static void *empty_get(struct arena *a, size_t n) { return arena_alloc(a, n); }
DEADBYTE_FREE(empty, ptr=p)
static void empty_put(void *p) {}

static void no_bytes(void) {
  static char memory[64];
  struct arena a = {memory, sizeof memory};
  char *none = empty_get(&a, 0), *p = empty_get(&a, 8);
  EXPECT(none == p);
  empty_put(none);
  *p = 1;
  empty_put(p);
  empty_put(NULL);
}

// A free that runs a destructor is not put off.
static int destructed;
static void destruct(void *p) { destructed += ((char *)p)[23 + bug] == 7; }
static void (*volatile destructor)(void *) = destruct;
DEADBYTE_ALLOC(owning, pool=s, size=n)
static void *owning_get(struct slab *s, size_t n) { return slab_get(s, n); }
DEADBYTE_FREE(owning, pool=s, ptr=p)
static void owning_put(struct slab *s, void *p) {
  destructor(p);
  slab_put(s, p);
}

// EXPECT(any) destructors: overflow: read of 1 byte, 0 bytes after a 24-byte block of owning
static void destructors(void) {
  struct slab *s = new_slab(4);
  owning_put(s, memset(owning_get(s, 24), 7, 24));
  EXPECT(destructed == 1);
}

// A pool's object moves, and its blocks go with it.
DEADBYTE_MOVE(bump, pool=from, to=to)
static void bump_move(struct arena *to, struct arena *from) {
  *to = *from;
  *from = (struct arena){0};
}

// EXPECT(any) moved_pool: use-after-free: write of 1 byte, 0 bytes into a freed 8-byte block of bump
static void moved_pool(void) {
  static char memory[64];
  struct arena first = {memory, sizeof memory}, second;
  char *p = bump(&first, 8);
  bump_move(&second, &first);
  bump_reset(bug ? &second : &first);
  *p = 1;
}

// A counted object in a pool has its history.
struct counted {
  long link;
  int rc;
};
static struct slab *counted_slab;
DEADBYTE_RETAIN(counted, object=o, count=rc)
static void hold(struct counted *o) { ++o->rc; }
DEADBYTE_RELEASE(counted, object=o, count=rc)
static void drop(struct counted *o) {
  if (!--o->rc)
    reading_put(counted_slab, (long *)o, "", 0);
}

// RUN: not %run %t counted 2>&1 | FileCheck %s
// EXPECT(any) counted: release-after-free
static void counted(void) {
  struct counted *o = reading_get(counted_slab = new_slab(4), sizeof *o);
  o->rc = 1;
  hold(o);
  for (int i = 0; i < 2 + bug; ++i)
    drop(o);
  // CHECK: allocated by {{.*}}reading_get
  // CHECK: references (counted)
  // CHECK: +1 {{.*}}shapes.c:[[@LINE-5]]
}

// One pool under its own lock, which threads keep running dry.
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
DEADBYTE_ALLOC(shared, pool=s, size=n)
static void *shared_get(struct slab *s, size_t n) {
  pthread_mutex_lock(&lock);
  void *p = slab_get(s, n);
  pthread_mutex_unlock(&lock);
  return p;
}
DEADBYTE_FREE(shared, pool=s, ptr=p)
static void shared_put(struct slab *s, void *p) {
  pthread_mutex_lock(&lock);
  slab_put(s, p);
  pthread_mutex_unlock(&lock);
}

static void *churn(void *s) {
  for (int i = 0; i < 20000; ++i) {
    size_t size = 1 + i % 70;
    char *p = shared_get(s, size);
    EXPECT(p);
    memset(p, i, size);
    EXPECT(p[size - 1] == (char)i);
    shared_put(s, p);
  }
  return NULL;
}
static void threads(void) {
  struct slab *s = new_slab(4);
  pthread_t others[3];
  for (int i = 0; i < 3; ++i)
    pthread_create(&others[i], NULL, churn, s);
  churn(s);
  for (int i = 0; i < 3; ++i)
    pthread_join(others[i], NULL);
}

RUN_CASES(CASE(free_reads_block), CASE(capacity), CASE(full_arena),
          CASE(fill_bytes), CASE(budget), CASE(kept_bytes), CASE(refused_free),
          CASE(resized), CASE(shrunk), CASE(no_bytes), CASE(destructors),
          CASE(moved_pool), CASE(counted), CASE(threads))
