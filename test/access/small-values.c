// Values that get the one-comparison check are still judged exactly: poison and
// a pad are found at each width, and no value in a live block is reported.
// RUN: %deadbyte_cc -O2 %s -o %t
// RUN: %python %S/../heap/Inputs/each_case.py %s %run %t
#include "../heap/Inputs/cases.h"

static volatile long Sink;

#define READER(Type)                                                           \
  struct With_##Type { Type Tag; };                                            \
  __attribute__((noinline)) int has_##Type(struct With_##Type *Of) {           \
    return Of->Tag == 'x';                                                     \
  }                                                                            \
  __attribute__((noinline)) void set_##Type(struct With_##Type *Of, Type To) { \
    Of->Tag = To;                                                              \
  }
READER(char) READER(short) READER(int) READER(long)

static int has(void *Block, long Size) {
  return Size == 1 ? has_char(Block) : Size == 2 ? has_short(Block)
       : Size == 4 ? has_int(Block) : has_long(Block);
}
static void set(void *Block, long Size, long To) {
  Size == 1 ? set_char(Block, To) : Size == 2 ? set_short(Block, To)
  : Size == 4 ? set_int(Block, To) : set_long(Block, To);
}

// CASE: freed 1 2 4 8
// freed: deadbyte: use-after-free: read
CASE(freed) {
  void *volatile Block = malloc(Size);
  for (int Byte = 0; Byte < 256; ++Byte) {
    set(Block, Size, Byte * 0x0101010101010101UL);
    Sink += has(Block, Size);
  }
  free(Block);
  if (Bug)
    Sink += has(Block, Size);
}

// CASE: read_one_byte_over 1 2 4 8
// read_one_byte_over: deadbyte: overflow: read
CASE(read_one_byte_over) {
  void *volatile Block = malloc(Size - Bug);
  memset(Block, 0xFF, Size - Bug);
  Sink += has(Block, Size);
  free(Block);
}

// CASE: write_one_byte_over 1 2 4 8
// write_one_byte_over: deadbyte: overflow: write
CASE(write_one_byte_over) {
  void *volatile Block = malloc(Size - Bug);
  set(Block, Size, 1);
  free(Block);
}
