// Masked lanes past a block's end are no fault, and the registers of a
// vectorised loop survive the calls to the runtime that poison-like data causes.
// REQUIRES: x86_64, native
// RUN: %deadbyte_cc -O2 %s -o %t
// RUN: %t 2>&1 | count 0
// RUN: not %t bug 2>&1 | FileCheck %s
// CHECK: deadbyte: overflow: read of 2 bytes, 2 bytes after a 1002-byte block
#include <stdlib.h>
#include <string.h>

__attribute__((target_clones("default", "avx2", "arch=x86-64-v4"))) void
mark(unsigned short *restrict To, const int *restrict Wanted, int Count) {
  for (int I = 0; I < Count; ++I)
    if (Wanted[I])
      To[I] += I;
}

int main(int Argc, char **Argv) {
  static int Wanted[1024];
  unsigned short *Block = memset(malloc(1002), 0xFD, 1002);
  for (int I = 0; I < 501; ++I)
    Wanted[I] = 1;
  Wanted[502] = Argc > 1;
  mark(Block, Wanted, 1024);
  for (int I = 0; I < 501; ++I)
    if (Block[I] != (unsigned short)(0xFDFD + I))
      return 1;
  free(Block);
}
