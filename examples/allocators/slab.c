// A slab of equal slots that keeps its free list inside the freed ones. Run it
// with any argument to read a message after it has gone back.
#include <stdio.h>

enum { SLOT_BYTES = 64, SLOTS = 16 };

struct slab {
  union slot {
    union slot *next;
    char bytes[SLOT_BYTES];
  } slots[SLOTS], *free;
  int used;
};

static void *slab_get(struct slab *s, size_t n) {
  union slot *slot = s->free;
  if (n > SLOT_BYTES || (!slot && s->used == SLOTS))
    return NULL;
  if (!slot)
    return &s->slots[s->used++];
  s->free = slot->next;
  return slot;
}

static void slab_put(struct slab *s, void *p) {
  union slot *slot = p;
  slot->next = s->free;
  s->free = slot;
}

struct message {
  char text[20];
  int id;
};

int main(int argc, char **argv) {
  static struct slab messages;
  struct message *first = slab_get(&messages, sizeof *first);
  first->id = 1;
  slab_put(&messages, first);
  struct message *second = slab_get(&messages, sizeof *second);
  second->id = 2;
  printf("message %d\n", argc > 1 ? first->id : second->id);
  slab_put(&messages, second);
}
