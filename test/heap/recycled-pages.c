// Once pages have passed from freed blocks to new ones, the new blocks have
// whole pads, and the old ones are still known by their own numbers.
// RUN: %deadbyte_cc -O2 %s -o %t
// RUN: %python %S/Inputs/each_case.py %s %run %t
#include "Inputs/cases.h"
#include <deadbyte.h>
#include <stdio.h>

static volatile char Sink;
static void *volatile Escape;

__attribute__((noinline, no_sanitize("address")))
static void scribble(char *At) { *At = 1; }

// Two sizes, so that a span's pages held another's poison, laid out otherwise.
static void churn(long Size) {
  for (long Bytes = 0; Bytes < 24 << 20; Bytes += Size) {
    free(Escape = malloc(Size));
    for (int Extra = rand() % 3; Extra; --Extra)
      free(Escape = malloc(Size * 3 / 4));
  }
}

// CASE: old_number 200 1500 5000
// old_number: expected #[[#SERIAL:]]
// old_number: deadbyte: use-after-free: read
// old_number: block #[[#SERIAL]],
CASE(old_number) {
  churn(Size);
  unsigned long Serial = deadbyte_checkpoint();
  char *volatile Block = malloc(Size);
  free(Block);
  churn(Size);
  if (Bug) {
    fprintf(stderr, "expected #%lu\n", Serial);
    Sink = Block[1];
  }
}

// CASE: far_end_of_pad 3000 9000 70000
// far_end_of_pad: deadbyte: overflow: 1 byte overwritten, 100 bytes
CASE(far_end_of_pad) {
  churn(Size);
  char *Block = malloc(Size - 300);
  scribble(Block + (Bug ? Size - 200 : 0));
  free(Block);
}

// CASE: before_block 3000 9000 70000
// before_block: deadbyte: underflow: read
CASE(before_block) {
  churn(Size);
  char *volatile Block = malloc(Size);
  Sink = Block[-Bug];
  free(Block);
}

// The slot after a span's first has not been used yet.
// CASE: into_unused_slot 9000
// into_unused_slot: deadbyte: overflow: 1 byte overwritten
CASE(into_unused_slot) {
  churn(Size);
  char *Before = malloc(Size), *Block = malloc(Size);
  long Stride = Block - Before;
  for (int Tries = 0; Tries < 99 && Block - Before == Stride; ++Tries) {
    free(Before);
    Before = Block;
    Block = malloc(Size);
  }
  scribble(Block + (Bug ? 2 * Size : 0));
  free(Before);
  free(Block);
}
