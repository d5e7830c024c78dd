// An allocator that throws leaves no call open, and no record in a dead frame.
// RUN: %deadbyte_cxx -O0 %s -o %t && %python %S/Inputs/expect.py %s any %run %t
// RUN: %deadbyte_cxx -O2 %s -o %t && %python %S/Inputs/expect.py %s any %run %t
#include "Inputs/cases.h"
#include <deadbyte.h>

struct arena {
  DEADBYTE_ALLOC(arena, pool=this, size=n) virtual char *get(size_t n) {
    if (n > sizeof bytes - used)
      throw 0;
    return bytes + (used += n) - n;
  }
  DEADBYTE_RESET(arena, pool=this) void reset() { used = 0; }
  size_t used = 0;
  char bytes[256];
};

// EXPECT(any) after_throw: overflow: write of 1 byte, 0 bytes after a 8-byte block of arena
static void after_throw() {
  arena *pool = new arena;
  for (volatile int size = 1008; size > 0; size = size - 500)
    try {
      pool->get(size)[7 + bug] = 1;
    } catch (int) {
    }
  delete pool;
}

__attribute__((noinline)) static void fill(char *p, size_t size) {
  memset(p, 1, size);
}
__attribute__((noinline)) static void throw_past_pool() {
  arena pool;
  fill(pool.bytes, sizeof pool.bytes);
  pool.get(40);
  pool.reset();
  for (;;)
    pool.get(16);
}
static void dead_frames() {
  for (int i = 0; i < 3; ++i)
    try {
      throw_past_pool();
    } catch (int) {
    }
}

RUN_CASES(CASE(after_throw), CASE(dead_frames))
