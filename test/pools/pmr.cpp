// RUN: %deadbyte_cxx -std=c++17 -O0 -fplugin-arg-deadbyte-rules=pmr %s -o %t
// RUN: %python %S/Inputs/expect.py %s any %run %t
// RUN: %deadbyte_cxx -std=c++17 -O2 -fplugin-arg-deadbyte-rules=pmr %s -o %t
// RUN: %python %S/Inputs/expect.py %s any %run %t
#include "Inputs/cases.h"
#include <cassert>
#include <memory_resource>
#include <vector>

using namespace std::pmr;

static char *bytes(memory_resource &from, size_t size) {
  return static_cast<char *>(memset(from.allocate(size, 8), 0, size));
}

// EXPECT(any) stale_element: use-after-free: read of 1 byte, 0 bytes into a freed 8-byte block of pmr
static void stale_element() {
  unsynchronized_pool_resource pool;
  vector<char> first(8, &pool);
  char *old = first.data();
  first.resize(100);
  vector<char> second(8, &pool);
  sink = bug ? *old : second[0];
}

// EXPECT(any) overflow: overflow: write of 1 byte, 0 bytes after a 24-byte block of pmr
static void overflow() {
  char buffer[256];
  monotonic_buffer_resource arena(buffer, sizeof buffer, null_memory_resource());
  char *p = bytes(arena, 24);
  bytes(arena, 24);
  p[23 + bug] = 1;
}

// EXPECT(any) after_release: use-after-free: read of 1 byte, 2 bytes into a freed 24-byte block of pmr
static void after_release() {
  char buffer[256];
  monotonic_buffer_resource arena(buffer, sizeof buffer);
  vector<char> outlives(4, &arena);
  char *p = bytes(arena, 24);
  bytes(arena, 1000);
  arena.release();
  if (bug)
    sink = p[2];
}

// EXPECT(any) stacked: use-after-free: read of 1 byte, 0 bytes into a freed 40-byte block of pmr
static void stacked() {
  monotonic_buffer_resource arena;
  char *p;
  {
    synchronized_pool_resource pool(&arena);
    p = bytes(pool, 40);
  }
  sink = *(bug ? p : bytes(arena, 8));
}

// EXPECT(any) wrong_resource: mismatched-free
static void wrong_resource() {
  unsynchronized_pool_resource first, second;
  (bug ? second : first).deallocate(bytes(first, 16), 16, 8);
}

// EXPECT(any) wrong_alignment: mismatched-free
static void wrong_alignment() {
  unsynchronized_pool_resource pool;
  void *p = pool.allocate(64, 64);
  assert(reinterpret_cast<size_t>(p) % 64 == 0);
  pool.deallocate(p, 64, bug ? 8 : 64);
}

// A buffer with nothing behind it holds as much as without pads, and no more.
static void exact_buffer() {
  for (int round = 0; round < 2; ++round) {
    alignas(8) char buffer[20 * 32];
    monotonic_buffer_resource arena(buffer, sizeof buffer,
                                    null_memory_resource());
    int count = 0;
    try {
      for (;; ++count)
        bytes(arena, 32);
    } catch (const std::bad_alloc &) {
    }
    assert(count == 20);
  }
}

// A resource of the program's own sees each call at once, and unchanged.
struct counting : memory_resource {
  size_t held = 0;
  void *do_allocate(size_t size, size_t alignment) override {
    held += size;
    return new_delete_resource()->allocate(size, alignment);
  }
  void do_deallocate(void *p, size_t size, size_t alignment) override {
    held -= size;
    new_delete_resource()->deallocate(memset(p, 0, size), size, alignment);
  }
  bool do_is_equal(const memory_resource &) const noexcept override {
    return false;
  }
};

static void own_resource() {
  counting counted;
  counted.deallocate(bytes(counted, 24), 24, 8);
  assert(counted.held == 0);
  for (int round = 0; round < 2; ++round) {
    memory_resource *pool = new unsynchronized_pool_resource(&counted);
    vector<vector<int>>(50, vector<int>(300), pool);
    bytes(*pool, 100000);
    delete pool;
    assert(counted.held == 0);
  }
}

RUN_CASES(CASE(stale_element), CASE(overflow), CASE(after_release),
          CASE(stacked), CASE(wrong_resource), CASE(wrong_alignment),
          CASE(exact_buffer), CASE(own_resource))
