// With halt_on_error=0 each distinct fault is reported once, the heap stays
// sound, and the status is still 23.
// RUN: %deadbyte_cc -O2 %s -o %t
// RUN: env DEADBYTE_OPTIONS=halt_on_error=0 sh -c '%run %t bug; echo status $?' 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not=deadbyte:
// RUN: env DEADBYTE_OPTIONS=halt_on_error=0 %run %t 2>&1 | count 0
// CHECK: deadbyte: overflow: write
// CHECK: deadbyte: double-free
// CHECK: deadbyte: use-after-free: write
// CHECK: deadbyte: write-after-free
// CHECK: on request
// CHECK: status 23
#include <deadbyte.h>
#include <stdlib.h>

__attribute__((noinline)) DEADBYTE_NO_CHECKS void scribble(char *At) { *At = 1; }

int main(int Argc, char **Argv) {
  int Bug = Argc > 1;
#pragma nounroll
  for (int I = 0; I < 100; ++I) {
    char *Block = malloc(10);
    Block[9 + Bug] = 1;
    free(Block);
    if (Bug) {
      free(Block);
      Block[0] = 1;
    }
  }
  char *Block = malloc(30);
  free(Block);
  if (Bug)
    scribble(Block);
  return deadbyte_verify_heap() != Bug || deadbyte_verify_heap() ? abort(), 1 : 0;
}
