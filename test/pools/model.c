// Random programs over slabs and nested arenas, against a model of which bytes
// may be touched. ASan's query stands in for the accesses that would be errors.
// DEFINE: %{mode} = wrap
// DEFINE: %{pads} = tail
// DEFINE: %{check} = sed 's/MODE/%{mode}/; s/PADS/%{pads}/' %S/Inputs/allocators.yaml > %t.yaml \
// DEFINE:   && %deadbyte_cc -O1 -DMODE=%{mode} -fplugin-arg-deadbyte-rules=%t.yaml \
// DEFINE:        -fplugin-arg-deadbyte-manual-poisoning %s -o %t \
// DEFINE:   && env DEADBYTE_OPTIONS=pool_quarantine_kb=1 %run %t 2>&1 | count 0
// RUN: %{check}
// REDEFINE: %{pads} = both
// RUN: %{check}
// REDEFINE: %{mode} = replace
// RUN: %{check}
// REDEFINE: %{mode} = observe
// RUN: %{check}
#include "Inputs/allocators.h"
#include <deadbyte.h>

int __asan_address_is_poisoned(const volatile void *);
enum { wrap, replace, observe };
enum { POOLS = 3, SLOTS = 40, ARENA_BYTES = 6000, MOST = 400 };

static uint64_t state;
static unsigned below(unsigned limit) {
  state = state * 6364136223846793005 + 1442695040888963407;
  return (state >> 33) % limit;
}

// Pools from POOLS on are arenas, each the child of the one before.
static struct slab slabs[POOLS];
static struct arena arenas[POOLS];
static struct block {
  unsigned char *at;
  unsigned size, pool;
  unsigned char byte;
} live[MOST], freed[MOST];
static unsigned live_count, freed_count, in_slab[POOLS];

static void check_live(struct block b) {
  for (unsigned i = 0; i < b.size; ++i)
    EXPECT(b.at[i] == b.byte);
  EXPECT(!__asan_address_is_poisoned(b.at + below(b.size)));
}

static void allocate(void) {
  struct block b = {NULL, 1 + below(60), below(2 * POOLS), below(256)};
  int zeroed = b.pool >= POOLS && below(2);
  if (b.pool < POOLS && in_slab[b.pool] == SLOTS)
    return;
  if (b.pool >= POOLS && arenas[b.pool - POOLS].used > ARENA_BYTES - 200)
    return;
  b.at = b.pool < POOLS ? slab_get(&slabs[b.pool], b.size)
         : zeroed       ? arena_calloc(&arenas[b.pool - POOLS], b.size, 1)
                        : arena_alloc(&arenas[b.pool - POOLS], b.size);
  // The quarantine never makes a slab run dry.
  EXPECT(b.at);
  if (b.pool < POOLS)
    ++in_slab[b.pool];
  if (zeroed || MODE != observe)
    EXPECT(b.at[below(b.size)] == (zeroed ? 0 : 0xcd));
  if (MODE != observe)
    EXPECT(__asan_address_is_poisoned(b.at + b.size + below(16)));
  memset(b.at, b.byte, b.size);
  live[live_count++] = b;
  // A freed block is known until its memory is handed out again.
  for (unsigned i = freed_count; i--;)
    if (freed[i].at < b.at + b.size + 32 &&
        b.at < freed[i].at + freed[i].size + 32 && MODE != replace)
      freed[i] = freed[--freed_count];
}

static struct block retire(unsigned i) {
  struct block b = live[i];
  check_live(b);
  live[i] = live[--live_count];
  if (b.pool < POOLS)
    --in_slab[b.pool];
  freed[freed_count < MOST ? freed_count++ : below(MOST)] = b;
  return b;
}

static void release(void) {
  unsigned i = below(live_count);
  if (live[i].pool >= POOLS)
    return;
  struct block b = retire(i);
  if (below(2))
    slab_put(&slabs[b.pool], b.at);
  else
    slab_put_sized(&slabs[b.pool], b.at, b.size);
}

static void reset(unsigned pool) {
  for (unsigned i = live_count; i--;)
    if (pool < POOLS ? live[i].pool == pool : live[i].pool >= pool)
      retire(i);
  if (pool < POOLS)
    slab_clear(&slabs[pool]);
  else
    arena_reset(&arenas[pool - POOLS]);
}

static void step(void) {
  unsigned choice = below(1000), pool = below(POOLS);
  if (choice < 500 && live_count < MOST)
    allocate();
  else if (choice < 980 && live_count)
    release();
  else if (choice < 990)
    reset(below(2 * POOLS));
  else if (choice < 999 && MODE != replace)
    EXPECT(slab_count_free(&slabs[pool]) == SLOTS - in_slab[pool]);
  else if (choice == 999 && !below(4))
    EXPECT(!deadbyte_verify_heap());
  if (live_count)
    check_live(live[below(live_count)]);
  if (freed_count) {
    struct block b = freed[below(freed_count)];
    EXPECT(__asan_address_is_poisoned(b.at + below(b.size)));
  }
}

int main(void) {
  for (int seed = 1; seed <= 4; ++seed) {
    state = seed;
    char *memory[2 * POOLS];
    for (int i = 0; i < POOLS; ++i) {
      slab_init(&slabs[i], memory[i] = malloc(SLOTS * SLOT), SLOTS * SLOT);
      arena_create(&arenas[i], i ? &arenas[i - 1] : NULL,
                   memory[POOLS + i] = malloc(ARENA_BYTES), ARENA_BYTES);
    }
    for (int i = 0; i < 10000; ++i)
      step();
    for (int i = 0; i < 2 * POOLS; ++i)
      reset(i);
    for (int i = 0; i < 2 * POOLS; ++i)
      free(memory[i]);
    freed_count = 0;
  }
}
