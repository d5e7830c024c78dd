// A word that runs past its block is no overflow if the bytes out there are
// masked off at once, as hash functions do. With one of them kept, it is.
// RUN: %deadbyte_cc -O0 %s -o %t.0
// RUN: %deadbyte_cc -O2 %s -o %t.2
// RUN: %run %t.0 0 2>&1 | count 0
// RUN: %run %t.2 0 2>&1 | count 0
// RUN: not %run %t.0 1 2>&1 | FileCheck %s
// RUN: not %run %t.2 1 2>&1 | FileCheck %s
// CHECK: deadbyte: overflow: read of 2 bytes, 4 bytes into a 5-byte block
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

__attribute__((noinline)) static uint32_t sum(const uint32_t *Words, int Size) {
  switch (Size) {
  case 5:
    return Words[0] + (Words[1] & 0xff);
  case 6:
    return Words[0] + (Words[1] & 0xffff);
  case 7:
    return Words[0] + (0xffffff & Words[1]);
  }
  return 0;
}

int main(int Count, char **Arguments) {
  for (int Size = 5; Size <= 7; ++Size) {
    uint32_t *Key = memset(malloc(Size), 1, Size);
    if (sum(Key, Size + atoi(Arguments[1])) !=
        0x01010101 + (0x010101 >> (8 * (7 - Size))))
      return 1;
    free(Key);
  }
}
