// A slab and an arena over memory that the caller supplies. allocators.yaml has
// their rules.
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define EXPECT(condition)                                                      \
  ((condition) ? (void)0                                                       \
               : (fprintf(stderr, "line %d: %s\n", __LINE__, #condition),      \
                  exit(1)))

enum { SLOT = 96 };

struct slab {
  char *memory;
  size_t slots;
  void *free;
  size_t live;
};

static void slab_clear(struct slab *s) {
  s->free = NULL;
  s->live = 0;
  for (size_t i = s->slots; i--;) {
    *(void **)(s->memory + i * SLOT) = s->free;
    s->free = s->memory + i * SLOT;
  }
}

// It has no rule.
static void slab_init(struct slab *s, void *memory, size_t bytes) {
  *s = (struct slab){memory, bytes / SLOT};
  for (size_t i = s->slots; i--;) {
    *(void **)(s->memory + i * SLOT) = s->free;
    s->free = s->memory + i * SLOT;
  }
}

static void *slab_get(struct slab *s, size_t n) {
  void *p = s->free;
  if (!p || n > SLOT)
    return NULL;
  s->free = *(void **)p;
  ++s->live;
  return p;
}

static void slab_put(struct slab *s, void *p) {
  memset(p, 0x5a, SLOT);
  *(void **)p = s->free;
  s->free = p;
  --s->live;
}

static void slab_put_sized(struct slab *s, void *p, size_t n) {
  slab_put(s, p);
}

static size_t slab_count_free(struct slab *s) {
  size_t count = 0;
  for (void *p = s->free; p; p = *(void **)p)
    ++count;
  return count;
}

struct arena {
  char *memory;
  size_t bytes, used;
  struct arena *child;
  void (*cleanup)(void *);
  void *cleanup_data;
  void (*give_back)(char *, size_t);
};

static void arena_create(struct arena *a, struct arena *parent, void *memory,
                         size_t bytes) {
  *a = (struct arena){memory, bytes};
  if (parent)
    parent->child = a;
}

static void *arena_alloc(struct arena *a, size_t n) {
  if (n > a->bytes - a->used)
    return NULL;
  size_t start = a->used;
  a->used += (n + 7) & ~(size_t)7;
  return a->memory + start;
}

static void *arena_calloc(struct arena *a, size_t count, size_t size) {
  void *p = arena_alloc(a, count * size);
  return p ? memset(p, 0, count * size) : NULL;
}

static void arena_reset(struct arena *a) {
  if (a->cleanup)
    a->cleanup(a->cleanup_data);
  a->cleanup = NULL;
  for (struct arena *each = a; each; each = each->child)
    each->used = 0;
}

static void arena_destroy(struct arena *a) {
  arena_reset(a);
  if (a->give_back)
    a->give_back(a->memory, a->bytes);
}
