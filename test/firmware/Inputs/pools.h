// The allocators that pools.yaml describes.
#include <stddef.h>

struct slot {
  struct slot *next;
  char rest[60];
};
struct slab {
  struct slot *first;
};
/// Runs in the middle of slab_put.
static void (*volatile Midway)(void);

static void slab_init(struct slab *s, struct slot *Slots, int Count) {
  for (s->first = NULL; Count--; s->first = Slots++)
    Slots->next = s->first;
}
void *slab_get(struct slab *s, size_t n) {
  struct slot *Taken = n <= sizeof(struct slot) ? s->first : NULL;
  if (Taken)
    s->first = Taken->next;
  return Taken;
}
void slab_put(struct slab *s, void *p) {
  if (Midway)
    Midway();
  ((struct slot *)p)->next = s->first;
  s->first = p;
}

struct arena {
  char *base;
  size_t used, size;
};
void *arena_get(struct arena *a, size_t n) {
  n = (n + 7) & ~7;
  if (n > a->size - a->used)
    return NULL;
  a->used += n;
  return a->base + a->used - n;
}
void arena_clear(struct arena *a) { a->used = 0; }
