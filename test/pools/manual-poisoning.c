// AddressSanitizer's manual poisoning is checked under one flag.
// RUN: %deadbyte_cc -O0 -fplugin-arg-deadbyte-manual-poisoning %s -o %t
// RUN: %python %S/Inputs/expect.py %s any %run %t
// RUN: %deadbyte_cc -O2 -fplugin-arg-deadbyte-manual-poisoning %s -o %t
// RUN: %python %S/Inputs/expect.py %s any %run %t
// RUN: not %run %t in_heap 2>&1 | FileCheck %s
// RUN: %deadbyte_cc -DOFF %s -o %t.off && %run %t.off in_heap
#include "Inputs/allocators.h"
#include "Inputs/cases.h"
#include <sanitizer/asan_interface.h>

// EXPECT(any) in_heap: use-after-free: read of 1 byte, 4 bytes into a freed 32-byte block of poisoned memory
static void in_heap(void) {
  char *p = strcpy(malloc(64), "the data survive all of this");
  ASAN_POISON_MEMORY_REGION(p + 8, 32);
  sink = p[bug ? 12 : 40];
  // CHECK: in_heap {{.*}}manual-poisoning.c:[[@LINE-1]]
  // CHECK: in_heap {{.*}}manual-poisoning.c:[[@LINE-3]]{{.*}}manual poisoning
  // CHECK: allocated by {{.*}}manual-poisoning.c:[[@LINE-5]]
  ASAN_UNPOISON_MEMORY_REGION(p, 64);
  EXPECT(!strcmp(p, "the data survive all of this"));
  ASAN_POISON_MEMORY_REGION(p, 64);
  free(p);
}

// EXPECT(any) in_array: use-after-free: write of 1 byte, 0 bytes into a freed
static void in_array(void) {
  static _Alignas(8) char memory[1 << 16];
  ASAN_POISON_MEMORY_REGION(memory, sizeof memory);
  ASAN_UNPOISON_MEMORY_REGION(memory + 5000, 13);
  memory[5012 + bug] = 1;
}

__attribute__((no_sanitize("address"))) static char exempt(volatile char *p) {
  return *p;
}
__attribute__((noinline)) static void frame(int poisons) {
  _Alignas(8) char memory[256];
  char *volatile p = memory;
  memset(p, 1, sizeof memory);
  if (poisons)
    ASAN_POISON_MEMORY_REGION(p, sizeof memory);
  sink = poisons && bug ? (char)strlen(p) : exempt(p);
}
// EXPECT(any) on_stack: use-after-free: read of
static void on_stack(void) {
  frame(1);
  frame(0);
}

// Of each 8 bytes only some of the last are ever poisoned.
static void model(void) {
#ifndef OFF
  enum { BYTES = 3 * 4096 };
  static _Alignas(8) char memory[BYTES + 8];
  static char poisoned[BYTES + 8];
  srand(1);
  for (int step = 0; step < 2000; ++step) {
    int begin = rand() % BYTES, size = 1 + rand() % (step % 16 ? 40 : 9000);
    int end = begin + size < BYTES ? begin + size : BYTES;
    if (rand() % 2) {
      ASAN_POISON_MEMORY_REGION(memory + begin, end - begin);
      end -= poisoned[end] ? 0 : end % 8;
      memset(poisoned + begin, 1, end > begin ? end - begin : 0);
    } else {
      ASAN_UNPOISON_MEMORY_REGION(memory + begin, end - begin);
      memset(poisoned + begin / 8 * 8, 0, end - begin / 8 * 8);
    }
    for (int i = 0; i < 40; ++i) {
      int at = ((i % 2 ? begin : end) + i / 2 + BYTES - 10) % BYTES;
      EXPECT(__asan_address_is_poisoned(memory + at) == poisoned[at]);
    }
  }
#endif
}

RUN_CASES(CASE(in_heap), CASE(in_array), CASE(on_stack), CASE(model))
