// The vectoriser knows that two new blocks do not overlap, and yet a store that
// nobody can read is kept.
// RUN: %deadbyte_cc -O2 -fno-discard-value-names -S -emit-llvm %s -o - | FileCheck %s
// RUN: %deadbyte_cc -O2 %s -o %t
// RUN: %python %S/Inputs/each_case.py %s %run %t
#include "Inputs/cases.h"

// CHECK-LABEL: @stencil(
// CHECK-NOT:   vector.memcheck
// CHECK:       vector.body
int stencil(long Size) {
  int *From = calloc(4, Size), *To = malloc(4 * Size);
  for (long I = 1; I < Size; ++I)
    To[I] = From[I] * From[I - 1];
  int Last = To[Size / 2];
  free(From);
  free(To);
  return Last;
}

// CASE: after_free 100
// after_free: deadbyte: use-after-free: write
CASE(after_free) {
  char *Block = malloc(Size);
  free(Block);
  for (long I = 0; I < Size * Bug; ++I)
    Block[I] = I;
}

// CASE: past_end 100
// past_end: deadbyte: overflow: write
CASE(past_end) {
  char *Block = malloc(Size);
  for (long I = 0; I < Size; ++I)
    Block[Size - 1 + Bug] = I;
  free(Block);
}
