// Uses a slab and an arena, and does little else.
#include "pools.h"

static struct slot Slots[4];
static struct slab Slab;
static char Memory[64];
static struct arena Arena = {Memory, 0, sizeof Memory};

int main(void) {
  slab_init(&Slab, Slots, 4);
  volatile char *Slot = slab_get(&Slab, 9);
  *Slot = 1;
  slab_put(&Slab, (char *)Slot);
  volatile char *Piece = arena_get(&Arena, 5);
  *Piece = 1;
  arena_clear(&Arena);
  return 0;
}
