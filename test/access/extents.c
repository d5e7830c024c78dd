// A nest of loops compares its addresses with a block's ends, and reports just
// what a check of each access would.
// RUN: %deadbyte_cc -O2 -S %s -o - | FileCheck %s
// RUN: %deadbyte_cc -O2 %s -o %t
// RUN: %python %S/../heap/Inputs/each_case.py %s %run %t
#include "../heap/Inputs/cases.h"

enum { Picks = 40 };
static long Order[Picks];
static volatile long Rounds = 3, Count = Picks, Sink;

// CHECK-LABEL: gather:
// CHECK:       __deadbyte_extent
__attribute__((noinline)) long gather(const int *Cells, long Outer, long Inner) {
  long Sum = 0;
  for (long Round = 0; Round < Outer; ++Round)
    for (long I = 0; I < Inner; ++I)
      Sum = Sum * 3 ^ Cells[Order[I] * (Round & 1)];
  return Sum;
}

// CHECK-LABEL: scatter:
// CHECK:       __deadbyte_extent
__attribute__((noinline)) void scatter(char *Bytes, long Outer, long Inner) {
  for (long Round = 0; Round < Outer; ++Round)
    for (long I = 0; I < Inner; ++I)
      memcpy(Bytes + Order[I] * (Round & 1) - 2, &Round, 8);
}

// CHECK-LABEL: rows:
// CHECK:       __deadbyte_extent
__attribute__((noinline)) void rows(int *Cells, long Outer, long Inner) {
  for (long Row = 0; Row < Outer; ++Row)
    for (long I = 0; I < Inner; ++I)
      Cells[Row * Inner + I] += I;
}

// CHECK-LABEL: freeing:
// CHECK-NOT:   __deadbyte_extent
// CHECK:       .size freeing
__attribute__((noinline)) long freeing(int *Cells, long Outer, long Last) {
  long Sum = 0;
  for (long Round = 0; Round < Outer; ++Round) {
    Sum ^= Cells[Order[Round]];
    if (Round == Last)
      free(Cells);
  }
  return Sum;
}

// One loop is not worth a look-up ahead of it, so this one comes after a hit.
// CHECK-LABEL: pick:
// CHECK-NOT:   __deadbyte_extent
// CHECK:       __deadbyte_load4
// CHECK:       __deadbyte_extent
__attribute__((noinline)) long pick(const char *Bytes, long Times) {
  long Sum = 0;
#pragma nounroll
  for (long I = 0; I < Times; ++I) {
    int Cell;
    memcpy(&Cell, Bytes + Order[I], 4);
    Sum = Sum * 3 ^ Cell;
  }
  return Sum;
}

// CASE: past_last_hit 400 401 3000000
// past_last_hit: deadbyte: overflow: read of 4 bytes
CASE(past_last_hit) {
  char *Bytes = memset(malloc(Size), 0xDD, Size);
  Order[7] = Size - 4 + Bug;
  Sink = pick(Bytes, Count);
  free(Bytes);
}

// CASE: before_last_hit 400
// before_last_hit: deadbyte: underflow: read of 4 bytes
CASE(before_last_hit) {
  char *Bytes = memset(malloc(Size), 0xFD, Size);
  Order[7] = -4 * Bug;
  Sink = pick(Bytes, Count);
  free(Bytes);
}

// CASE: last_hit_freed 400
// last_hit_freed: deadbyte: use-after-free: read of 1 byte
CASE(last_hit_freed) {
  unsigned char *Bytes = memset(malloc(Size), 0xDD, Size);
  long Sum = 0;
  for (long Round = 0; Round < Rounds; ++Round) {
#pragma nounroll
    for (long I = 0, Times = Count; I < Times; ++I)
      Sum = Sum * 3 ^ Bytes[Order[I]];
    if (Round == Rounds - 1 - Bug)
      free(Bytes);
  }
  Sink = Sum;
}

// The last cell is cut short by up to three bytes.
// CASE: past_end 400 401 403 70000 3000000
// past_end: deadbyte: overflow: read of 4 bytes
CASE(past_end) {
  int *Cells = memset(malloc(Size), 0xFD, Size);
  Order[7] = Size / 4 - !Bug;
  Sink = gather(Cells, Rounds, Count);
  free(Cells);
}

// CASE: from_middle 400
// from_middle: deadbyte: underflow: read of 4 bytes, 4 bytes before
CASE(from_middle) {
  int *Cells = calloc(1, Size);
  Order[7] = -50 - Bug;
  Order[8] = 49;
  Sink = gather(Cells + 50, Rounds, Count);
  free(Cells);
}

// CASE: freed 400 3000000
// freed: deadbyte: use-after-free: read of 4 bytes
CASE(freed) {
  int *Cells = calloc(1, Size);
  if (Bug)
    free(Cells);
  Sink = gather(Cells, Rounds, Count);
  free(Cells);
}

// CASE: unaligned_end 100 101
// unaligned_end: deadbyte: overflow: write of 8 bytes
CASE(unaligned_end) {
  char *Bytes = aligned_alloc(64, Size);
  Order[7] = Size - 8 + Bug;
  scatter(Bytes + 2, Rounds, Count);
  free(Bytes);
}

// CASE: unaligned_start 100
// unaligned_start: deadbyte: underflow: write of 8 bytes
CASE(unaligned_start) {
  char *Bytes = malloc(Size);
  Order[7] = -Bug;
  scatter(Bytes + 2, Rounds, Count);
  free(Bytes);
}

// The pointer is not in the heap, but its index leads there.
// CASE: from_outside 400
// from_outside: deadbyte: overflow: read of 4 bytes
CASE(from_outside) {
  static int Outside[1];
  int *Cells = calloc(1, Size);
  Order[7] = ((long)Cells - (long)Outside + Size) / 4 - !Bug;
  Sink = gather(Outside, Rounds, Count);
  free(Cells);
}

// CASE: last_row 9 100
// last_row: deadbyte: overflow
CASE(last_row) {
  int *Cells = calloc(4, Rounds * Size - Bug);
  rows(Cells, Rounds, Size);
  free(Cells);
}

// CASE: freed_on_the_way 400
// freed_on_the_way: deadbyte: use-after-free: read of 4 bytes
CASE(freed_on_the_way) {
  Sink = freeing(calloc(1, Size), Count, Count - 1 - Bug);
}
