// An allocator in another file than its callers, built with rules or without.
// DEFINE: %{rules} = -fplugin-arg-deadbyte-rules=%S/Inputs/pools.yaml
// DEFINE: %{target} = --target=thumbv7m-none-eabi -fshort-enums -O2
// RUN: %deadbyte_cc %{target} %{rules} -xc -c %S/Inputs/pools.h -o %t.with.o
// RUN: %clang %{target} -xc -c %S/Inputs/pools.h -o %t.without.o
// RUN: env OBJECT=%t.with.o %firmware %t.hooked -O2 %s %{rules}
// RUN: env OBJECT=%t.without.o %firmware %t.prebuilt -O2 %s %{rules}
// RUN: %board 0 %t.hooked | count 0
// RUN: %board 0 %t.prebuilt | count 0
// RUN: %board 23 %t.hooked stale | %deadbyte report | FileCheck %s
// RUN: %board 23 %t.prebuilt stale | %deadbyte report | FileCheck %s
// The call is hooked once, so its block is the first.
// CHECK: use-after-free: read of 1 byte, 0 bytes into a freed 20-byte block of slab
// CHECK: block #1,
#include "Inputs/cases.h"

struct slab {
  void *first;
};
void *slab_get(struct slab *s, size_t n);
void slab_put(struct slab *s, void *p);

static void *Slot[16];
static struct slab Slab = {Slot};

int main(int Argc, char **Argv) {
  choose(Argc, Argv);
  char *Bytes = slab_get(&Slab, 20);
  *Bytes = 1;
  slab_put(&Slab, Bytes);
  if (bug("stale"))
    Sink = *Bytes;
}
