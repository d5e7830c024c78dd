// The side of `?:` that is not taken is not read, however sure the optimiser is
// that it could be.
// RUN: %deadbyte_cxx -O2 %s -o %t
// RUN: %run %t 2>&1 | count 0
// RUN: not %run %t take 2>&1 | FileCheck %s
// CHECK: deadbyte: use-after-free: read of 4 bytes
#include <stdlib.h>

static volatile int Sink;
static volatile bool TakeFreed;

static int *escaped(int *Cell) {
  asm volatile("" : : "r"(Cell) : "memory");
  return Cell;
}

__attribute__((noinline)) void references(int &Freed, int &Live) {
  delete &Freed;
  Sink = TakeFreed ? Freed : Live;
}

__attribute__((returns_nonnull)) static int *allocateOrDie() {
  void *Block = calloc(1, sizeof(int));
  if (!Block)
    abort();
  return static_cast<int *>(Block);
}

int main(int Argc, char **) {
  TakeFreed = Argc > 1;
  int *Live = escaped(new int(1));
  references(*new int(2), *Live);

  int *Freed = escaped(new int(3));
  delete Freed;
  Sink = TakeFreed ? *Freed : *Live;

  Freed = escaped(allocateOrDie());
  free(Freed);
  Sink = TakeFreed ? *Freed : *Live;
  delete Live;
}
