// Threads with pools of their own, whose memory lies side by side or inside a
// pool that they share. They take turns at first, which gives each its own lock.
// DEFINE: %{mode} = wrap
// DEFINE: %{check} = sed 's/MODE/%{mode}/; s/PADS/tail/' %S/Inputs/allocators.yaml > %t.yaml \
// DEFINE:   && %deadbyte_cc -O2 -pthread -fplugin-arg-deadbyte-rules=%t.yaml %s -o %t \
// DEFINE:   && env DEADBYTE_OPTIONS=pool_quarantine_kb=4 %python %S/Inputs/expect.py %s any %run %t
// RUN: %{check}
// REDEFINE: %{mode} = replace
// RUN: %{check}
// REDEFINE: %{mode} = observe
// RUN: %{check}
#include "Inputs/allocators.h"
#include "Inputs/cases.h"
#include <deadbyte.h>
#include <pthread.h>

#ifndef STEPS
#define STEPS 20000
#endif
enum { THREADS = 4, HELD = 16, SLOTS = 200, ARENA_BYTES = 1000 };

DEADBYTE_REALLOC(script, pool=state, ptr=p, old_size=old, size=n)
static void *resize(void *state, void *p, size_t old, size_t n) {
  if (n)
    return realloc(p, n);
  free(p);
  return NULL;
}

static struct worker {
  struct slab slab;
  struct arena arena;
  uint64_t seed;
  char *kept;
} workers[THREADS];
static char arena_memory[THREADS][ARENA_BYTES];
static struct slab shared;
static char *mailbox;
static pthread_mutex_t shared_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t turn;

static unsigned below(struct worker *w, unsigned limit) {
  w->seed = w->seed * 6364136223846793005 + 1442695040888963407;
  return (w->seed >> 33) % limit;
}

// A block holds its size in every byte.
static char *mark(char *p, size_t n) { return p ? memset(p, n, n) : NULL; }
static size_t size_of(const char *p) {
  EXPECT(p[p[0] - 1] == p[0]);
  return p[0];
}

static void use_shared(struct worker *w, size_t n) {
  pthread_mutex_lock(&shared_lock);
  char *outer = slab_get(&shared, 80);
  if (mailbox)
    slab_put_sized(&shared, mailbox, size_of(mailbox));
  mailbox = mark(slab_get(&shared, n), n);
  pthread_mutex_unlock(&shared_lock);

  struct arena inner;
  arena_create(&inner, NULL, outer, 80);
  for (int i = 0; i < 3; ++i)
    mark(arena_alloc(&inner, 8), 8);
  arena_destroy(&inner);
  pthread_mutex_lock(&shared_lock);
  slab_put(&shared, outer);
  pthread_mutex_unlock(&shared_lock);
}

static void *work(void *argument) {
  struct worker *w = argument;
  char *slots[HELD] = {0}, *values[HELD] = {0};
  for (int step = 0; step < STEPS; ++step) {
    if (step < 400)
      pthread_barrier_wait(&turn);
    unsigned i = below(w, HELD), n = 1 + below(w, 70);
    if (slots[i] && n % 2)
      slab_put_sized(&w->slab, slots[i], size_of(slots[i]));
    else if (slots[i])
      slab_put(&w->slab, slots[i]);
    slots[i] = mark(slab_get(&w->slab, n), n);
    if (w->arena.used + 2 * SLOT > ARENA_BYTES)
      arena_reset(&w->arena);
    size_of(mark(arena_alloc(&w->arena, n), n));
    n *= below(w, 3) != 0;
    values[i] = mark(resize(w, values[i], values[i] ? size_of(values[i]) : 0, n), n);
    if (!below(w, 20))
      use_shared(w, 1 + n);
  }
  for (int i = 0; i < HELD; ++i) {
    slab_put(&w->slab, slots[i]);
    resize(w, values[i], values[i] ? size_of(values[i]) : 0, 0);
  }
  w->kept = mark(slab_get(&w->slab, 33), 33);
  return NULL;
}

static void run_workers(void) {
  static char slab_memory[THREADS + 1][SLOTS * SLOT];
  if (!shared.memory) {
    slab_init(&shared, slab_memory[THREADS], sizeof *slab_memory);
    for (int i = 0; i < THREADS; ++i) {
      slab_init(&workers[i].slab, slab_memory[i], sizeof *slab_memory);
      arena_create(&workers[i].arena, NULL, arena_memory[i], ARENA_BYTES);
      workers[i].seed = i;
    }
    pthread_barrier_init(&turn, NULL, THREADS);
  }
  pthread_t threads[THREADS];
  for (int i = 0; i < THREADS; ++i)
    pthread_create(&threads[i], NULL, work, &workers[i]);
  for (int i = 0; i < THREADS; ++i)
    pthread_join(threads[i], NULL);
}

static void give_back(void) {
  for (int i = 0; i < THREADS; ++i)
    slab_put(&workers[i].slab, workers[i].kept);
}

// EXPECT(any) stale: use-after-free: read of 1 byte, 5 bytes into a freed 33-byte block of slab
static void stale(void) {
  run_workers();
  give_back();
  if (bug)
    sink = workers[2].kept[5];
}

// EXPECT(any) other_threads_pool: mismatched-free: slab_put of a 33-byte block that came from another pool of slab
static void other_threads_pool(void) {
  run_workers();
  if (bug)
    slab_put(&workers[1].slab, workers[3].kept);
  give_back();
}

RUN_CASES(CASE(stale), CASE(other_threads_pool))
