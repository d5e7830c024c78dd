// Handlers that allocate, free and count, in the middle of code that does too.
// RUN: %firmware %t -O2 %s -fplugin-arg-deadbyte-rules=%S/Inputs/pools.yaml
// RUN: %board 0 %t | count 0
// RUN: %board 23 %t handler > %t.log
// RUN: %deadbyte report %t.log %t | FileCheck %s
// RUN: %board 23 %t midway | grep 'use-after-free: read of 1 byte, 0 bytes into a freed 9-byte block of slab'
#include "Inputs/cases.h"
#include "Inputs/pools.h"
#include <deadbyte.h>
#include <stdint.h>

#define REGISTER(Address) (*(volatile uint32_t *)(Address))
#define SYSTICK_CONTROL REGISTER(0xE000E010)
#define SYSTICK_RELOAD REGISTER(0xE000E014)
#define SYSTICK_COUNT REGISTER(0xE000E018)
#define INTERRUPT_CONTROL REGISTER(0xE000ED04)

struct obj {
  int rc;
};
DEADBYTE_RETAIN(obj, object = o, count = rc)
static void hold(struct obj *o) { __atomic_add_fetch(&o->rc, 1, 0); }
DEADBYTE_RELEASE(obj, object = o, count = rc)
static void drop(struct obj *o) {
  if (!__atomic_sub_fetch(&o->rc, 1, 0))
    free(o);
}

static struct obj *Shared;
static volatile int Ticks;

static void work(struct slab *Slab) {
  char *Bytes = malloc(Ticks % 50 + 1);
  char *Slot = slab_get(Slab, 9);
  hold(Shared);
  *Bytes = *Slot = 1;
  drop(Shared);
  slab_put(Slab, Slot);
  free(Bytes);
}

static struct slot Slots[3][4];
static struct slab Main, Tick, Pended;

void arm_systick_isr(void) {
  work(&Tick);
  if (++Ticks == 300)
    SYSTICK_CONTROL = 0;
  // A slow host must leave time for main.
  SYSTICK_COUNT = 0;
  INTERRUPT_CONTROL = 1 << 25;
}

static char *Stale;

/// It interrupts an allocator, but is not excused as that one's own code.
void arm_pendsv_isr(void) {
  Midway = NULL;
  work(&Pended);
  if (bug("midway"))
    Sink = *Stale;
  char *Bytes = malloc(3);
  // CHECK: deadbyte: overflow: write of 1 byte, 0 bytes after a 3-byte block
  // CHECK: arm_pendsv_isr {{.*}}interrupts.c:[[@LINE+2]]
  // CHECK: allocated by {{.*}}thread 14
  Bytes[2 + bug("handler")] = 1;
  free(Bytes);
}

DEADBYTE_NO_CHECKS static void pend(void) {
  INTERRUPT_CONTROL = 1 << 28;
  __asm__ volatile("dsb\n\tisb");
}

int main(int Argc, char **Argv) {
  choose(Argc, Argv);
  slab_init(&Main, Slots[0], 4);
  slab_init(&Tick, Slots[1], 4);
  slab_init(&Pended, Slots[2], 4);
  Shared = malloc(sizeof *Shared);
  Shared->rc = 1;

  slab_put(&Pended, Stale = slab_get(&Pended, 9));
  Midway = pend;
  while (Midway)
    work(&Main);

  SYSTICK_RELOAD = 2000;
  SYSTICK_CONTROL = 7;
  while (Ticks < 300)
    work(&Main);

  // The runtime leaves the mask as it found it.
  uint32_t Mask;
  __asm__ volatile("cpsid i");
  work(&Main);
  __asm__ volatile("mrs %0, primask" : "=r"(Mask));
  EXPECT(Mask == 1);
  drop(Shared);
}
