// The firmware's own allocators, in static memory, in malloc's and on the stack.
// RUN: %firmware %t -O2 %s -fplugin-arg-deadbyte-rules=%S/Inputs/pools.yaml
// RUN: %firmware %t.0 -O0 %s -fplugin-arg-deadbyte-rules=%S/Inputs/pools.yaml
// RUN: %board 0 %t | count 0
// RUN: %board 0 %t.0 | count 0
// RUN: %board 23 %t stale > %t.log
// RUN: %deadbyte report %t.log %t | FileCheck %s
// RUN: %board 23 %t.0 stale > %t.log
// RUN: %deadbyte report %t.log %t.0 | FileCheck %s
// RUN: %board 23 %t over | grep 'overflow: write of 1 byte, 0 bytes after a 20-byte block of slab'
// RUN: %board 23 %t twice | grep 'double-free: slab_put of a 20-byte block'
// RUN: %board 23 %t mixed | grep 'mismatched-free: free of a 20-byte block that came from slab'
// RUN: %board 23 %t reset | grep 'use-after-free: read of 1 byte, 0 bytes into a freed 10-byte block of arena'
// RUN: %board 23 %t host | grep 'use-after-free: read of 1 byte'
#include "Inputs/cases.h"
#include "Inputs/pools.h"

static struct slot Slots[8];
static struct slab Slab;

static __attribute__((noinline)) void fixed(void) {
  slab_init(&Slab, Slots, 8);
  // CHECK: deadbyte: use-after-free: read of 1 byte, 3 bytes into a freed 20-byte block of slab
  // CHECK: fixed {{.*}}pools.c:[[@LINE+9]]
  // CHECK: freed by {{.*}}pools.c:[[@LINE+6]]
  // CHECK: allocated by {{.*}}pools.c:[[@LINE+1]]
  char *Bytes = slab_get(&Slab, 20);
  Bytes[19 + bug("over")] = 1;
  if (bug("mixed"))
    free(Bytes);
  slab_put(&Slab, Bytes);
  if (bug("stale"))
    Sink = Bytes[3];
  if (bug("twice"))
    slab_put(&Slab, Bytes);
}

/// Neither pads nor the quarantine may cost the program a slot.
static void full(void) {
  for (int Round = 0; Round < 20; ++Round) {
    void *All[8];
    size_t Size = Round % 2 ? 64 : 8;
    for (int I = 0; I < 8; ++I) {
      EXPECT(All[I] = slab_get(&Slab, Size));
      memset(All[I], I, Size);
    }
    EXPECT(!slab_get(&Slab, Size));
    for (int I = 0; I < 8; ++I)
      slab_put(&Slab, All[I]);
  }
}

static void inMalloc(void) {
  struct arena *Arena = malloc(sizeof *Arena);
  *Arena = (struct arena){malloc(256), 0, 256};
  char *Old = arena_get(Arena, 10);
  Sink = *Old = 1;
  arena_clear(Arena);
  if (bug("reset"))
    Sink = *Old;
  char *New = memset(arena_get(Arena, 100), 0, 100);
  free(Arena->base);
  free(Arena);
  if (bug("host"))
    Sink = *New;
}

static __attribute__((noinline)) void onStack(void) {
  struct slot Own[4];
  struct slab Local;
  slab_init(&Local, Own, 4);
  slab_put(&Local, slab_get(&Local, 8));
  *(char *)slab_get(&Local, 8) = 1;
}

static __attribute__((noinline)) void fill(volatile char *Bytes, int Count) {
  while (Count--)
    Bytes[Count] = 0;
}

static __attribute__((noinline)) void reuseStack(void) {
  char Bytes[400];
  fill(Bytes, sizeof Bytes);
}

int main(int Argc, char **Argv) {
  choose(Argc, Argv);
  fixed();
  full();
  for (int I = 0; I < 100; ++I)
    inMalloc();
  onStack();
  reuseStack();
  onStack();
}
