// The faults that a pool's blocks can have, in each mode.
// DEFINE: %{mode} = wrap
// DEFINE: %{pads} = tail
// DEFINE: %{level} = -O0
// DEFINE: %{check} = sed 's/MODE/%{mode}/; s/PADS/%{pads}/' %S/Inputs/allocators.yaml > %t.yaml \
// DEFINE:   && %deadbyte_cc %{level} -fplugin-arg-deadbyte-rules=%t.yaml %s -o %t.%{mode} \
// DEFINE:   && %python %S/Inputs/expect.py %s %{mode} %run %t.%{mode}
// RUN: %{check}
// REDEFINE: %{level} = -O2
// REDEFINE: %{pads} = both
// RUN: %{check}
// RUN: not %run %t.wrap underflow 2>&1 | FileCheck %s --check-prefix=UNDER
// RUN: not %run %t.wrap after_reset 2>&1 | FileCheck %s --check-prefix=RESET
// RUN: not %run %t.wrap after_free_of_chunk 2>&1 | FileCheck %s --check-prefix=CHUNK
// RUN: not %run %t.wrap leak 2>&1 | FileCheck %s --check-prefix=LEAK
// REDEFINE: %{mode} = replace
// RUN: %{check}
// RUN: not %run %t.replace after_reset 2>&1 | FileCheck %s --check-prefix=RESET
// REDEFINE: %{mode} = observe
// RUN: %{check}
// RUN: not %run %t.observe after_reset 2>&1 | FileCheck %s --check-prefix=RESET
#include "Inputs/allocators.h"
#include "Inputs/cases.h"
#include <deadbyte.h>
#include <setjmp.h>
#include <sys/mman.h>

enum { BYTES = 32 * SLOT };
static struct slab *new_slab(void) {
  static struct slab all[64], *next = all;
  slab_init(next, (char *)malloc(BYTES + 16) + 16, BYTES);
  return next++;
}
static struct arena *new_arena(struct arena *parent) {
  static struct arena all[32], *next = all;
  static _Alignas(16) char memory[32][BYTES];
  arena_create(next, parent, memory[next - all], BYTES);
  return next++;
}
DEADBYTE_NO_CHECKS static void scribble(volatile char *p) { *p = 1; }

// EXPECT(wrap,replace,observe) after_free: use-after-free: read of 1 byte, 9 bytes into a freed 24-byte block of slab
static void after_free(void) {
  struct slab *s = new_slab();
  char *p = slab_get(s, 24);
  p[9] = 1;
  slab_put(s, p);
  if (bug)
    sink = p[9];
}

// EXPECT(wrap,replace) after_reuse: use-after-free: write of 1 byte, 0 bytes into a freed 24-byte block of slab
static void after_reuse(void) {
  struct slab *s = new_slab();
  char *p = slab_get(s, 24);
  slab_put(s, p);
  char *q = slab_get(s, 24);
  *(bug ? p : q) = 1;
  slab_put(s, q);
}

// EXPECT(wrap,replace,observe) after_eviction: use-after-free: read of 1 byte, 20 bytes into a freed 24-byte block
static void after_eviction(void) {
  struct slab *s = new_slab();
  char *p = slab_get(s, 24);
  slab_put(s, p);
  EXPECT(slab_count_free(s) == 32);
  if (bug)
    sink = p[20];
}

// EXPECT(wrap,replace,observe) through_pointers: use-after-free: read of 1 byte, 1 byte into a freed 8-byte block
static void through_pointers(void) {
  void *(*volatile get)(struct slab *, size_t) = slab_get;
  void (*volatile put)(struct slab *, void *) = slab_put;
  struct slab *s = new_slab();
  char *p = get(s, 8);
  put(s, p);
  if (bug)
    sink = p[1];
}

// EXPECT(wrap,replace) overflow: overflow: write of 1 byte, 0 bytes after a 13-byte block of arena
static void overflow(void) {
  struct arena *a = new_arena(NULL);
  char *p = arena_alloc(a, 13);
  arena_alloc(a, 8);
  p[12 + bug] = 1;
}

// EXPECT(wrap,replace) overflow_of_array: overflow: read of 1 byte, 0 bytes after a 36-byte block of arena
static void overflow_of_array(void) {
  char *p = arena_calloc(new_arena(NULL), 3, 12);
  EXPECT(!p[35 + bug]);
}

// UNDER: deadbyte: underflow: write of 1 byte, 1 byte before a 8-byte block of arena
// EXPECT(replace) underflow: underflow: write of 1 byte, 1 byte before a 8-byte block of arena
static void underflow(void) {
  char *p = arena_alloc(new_arena(NULL), 8);
  p[-bug] = 1;
}

// EXPECT(wrap,replace,observe) in_libc: overflow: write of 11 bytes by strcpy, 0 bytes into a 10-byte block of arena
static void in_libc(void) {
  strcpy(arena_alloc(new_arena(NULL), 10), &"0123456789"[!bug]);
}

// EXPECT(wrap,replace) unchecked_overflow: overflow: 1 byte overwritten, 0 bytes after a 24-byte block of slab
static void unchecked_overflow(void) {
  struct slab *s = new_slab();
  char *p = slab_get(s, 24);
  scribble(p + 23 + bug);
  slab_put(s, p);
}

// EXPECT(wrap,replace) unchecked_write: write-after-free: 1 byte overwritten, 5 bytes into a freed 24-byte block of slab
static void unchecked_write(void) {
  struct slab *s = new_slab();
  char *p = slab_get(s, 24);
  slab_put(s, p);
  if (bug)
    scribble(p + 5);
}

// EXPECT(wrap,replace) fresh_pointer: uninitialized-pointer
static void fresh_pointer(void) {
  char *volatile *p = arena_alloc(new_arena(NULL), sizeof *p);
  if (!bug)
    *p = "";
  sink = **p;
}

// EXPECT(wrap,replace,observe) double_free: double-free: slab_put of a 24-byte block that is already freed
static void double_free(void) {
  struct slab *s = new_slab();
  char *p = slab_get(s, 24);
  for (int i = 0; i <= bug; ++i)
    slab_put(s, p);
}

/// Frees a block, and then so many that the main heap packs what it knows of it.
static char *freed_long_ago(struct slab *s) {
  char *p = NULL;
  for (int i = 0; i < 200000; ++i) {
    char *each = slab_get(s, 24);
    slab_put(s, each);
    p = i == 90000 ? each : p;
  }
  return p;
}

// EXPECT(replace) late_double_free: double-free: slab_put of a 24-byte block that is already freed
static void late_double_free(void) {
  struct slab *s = new_slab();
  char *p = freed_long_ago(s);
  if (bug)
    slab_put(s, p);
}

// EXPECT(replace) long_after_free: use-after-free: read of 1 byte, 0 bytes into a freed 24-byte block of slab
static void long_after_free(void) {
  char *p = freed_long_ago(new_slab());
  if (bug)
    sink = *p;
}

// EXPECT(wrap,replace,observe) interior: invalid-free: slab_put of a pointer 8 bytes into a 24-byte block
static void interior(void) {
  struct slab *s = new_slab();
  slab_put(s, (char *)slab_get(s, 24) + 8 * bug);
}

// EXPECT(wrap,replace,observe) wrong_pool: mismatched-free: slab_put of a 24-byte block that came from another pool of slab
static void wrong_pool(void) {
  struct slab *s = new_slab(), *other = new_slab();
  slab_put(bug ? other : s, slab_get(s, 24));
}

// EXPECT(wrap,replace,observe) wrong_allocator: mismatched-free: slab_put of a 24-byte block that came from arena
static void wrong_allocator(void) {
  struct slab *s = new_slab();
  slab_put(s, bug ? arena_alloc(new_arena(NULL), 24) : slab_get(s, 24));
}

// EXPECT(wrap,replace,observe) given_to_free: mismatched-free: free of a 24-byte block that came from slab
static void given_to_free(void) {
  free(bug ? slab_get(new_slab(), 24) : malloc(24));
}

// EXPECT(wrap,replace,observe) from_malloc: mismatched-free: slab_put of a 96-byte block that came from malloc
static void from_malloc(void) {
  struct slab *s = new_slab();
  char *p = slab_get(s, 60);
  slab_put(s, bug ? malloc(SLOT) : p);
}

// EXPECT(wrap,replace,observe) wrong_size: mismatched-free: slab_put_sized with size 25, of a block whose size is 24
static void wrong_size(void) {
  struct slab *s = new_slab();
  slab_put_sized(s, slab_get(s, 24), 24 + bug);
}

// EXPECT(wrap,replace,observe) after_reset: use-after-free: read of 1 byte, 3 bytes into a freed 40-byte block of arena
static void after_reset(void) {
  struct arena *a = new_arena(NULL);
  char *p = arena_alloc(a, 40);
  arena_reset(a);
  if (bug)
    sink = p[3];
  // RESET: after_reset {{.*}}faults.c:[[@LINE-1]]
  // RESET: freed by after_reset faults.c:[[@LINE-4]] (in arena_reset){{.*}}by reset
  // RESET: allocated by after_reset faults.c:[[@LINE-6]] (in arena_alloc)
}

// EXPECT(wrap,replace,observe) after_slab_reset: use-after-free: write of 1 byte, 0 bytes into a freed 24-byte block of slab
static void after_slab_reset(void) {
  struct slab *s = new_slab();
  char *p = slab_get(s, 24);
  slab_put(s, slab_get(s, 24));
  slab_clear(s);
  EXPECT(slab_count_free(s) == 32);
  if (bug)
    *p = 1;
}

// EXPECT(replace) after_refill: use-after-free: read of 1 byte, 0 bytes into a freed 40-byte block of arena
static void after_refill(void) {
  struct arena *a = new_arena(NULL);
  char *p = arena_calloc(a, 1, 40);
  arena_reset(a);
  char *q = arena_calloc(a, 1, 40);
  sink = *(bug ? p : q);
}

// EXPECT(wrap,replace,observe) after_reset_of_parent: use-after-free: write of 1 byte, 0 bytes into a freed 40-byte block of arena
static void after_reset_of_parent(void) {
  struct arena *parent = new_arena(NULL), *other = new_arena(NULL);
  char *p = arena_alloc(new_arena(new_arena(parent)), 40);
  arena_reset(bug ? parent : other);
  *p = 1;
}

// EXPECT(wrap,replace,observe) after_destroy: use-after-free: read of 1 byte, 0 bytes into a freed 40-byte block of arena
static void after_destroy(void) {
  struct arena *a = new_arena(NULL);
  char *p = arena_calloc(a, 1, 40);
  arena_destroy(a);
  if (bug)
    sink = *p;
}

static void free_chunk(char *memory, size_t bytes) { free(memory); }
// EXPECT(wrap,replace,observe) after_free_of_chunk: use-after-free: write of 1 byte, 2 bytes into a freed 40-byte block of arena
static void after_free_of_chunk(void) {
  struct arena *a = malloc(sizeof *a);
  arena_create(a, NULL, malloc(BYTES), BYTES);
  a->give_back = free_chunk;
  arena_alloc(a, 8);
  char *p = arena_alloc(a, 40);
  arena_destroy(a);
  free(a);
  if (bug)
    p[2] = 1;
  // CHUNK: freed by after_free_of_chunk faults.c:[[@LINE-4]] (in arena_destroy){{.*}}by destroy
  // CHUNK: allocated by after_free_of_chunk faults.c:[[@LINE-6]] (in arena_alloc)
}

static void unmap_chunk(char *memory, size_t bytes) { munmap(memory, bytes); }
// EXPECT(wrap,replace,observe) after_unmapping: use-after-free
static void after_unmapping(void) {
  struct arena a;
  arena_create(&a, NULL,
               mmap(NULL, 1 << 16, PROT_READ | PROT_WRITE,
                    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0),
               1 << 16);
  a.give_back = unmap_chunk;
  char *p = arena_alloc(&a, 40);
  arena_destroy(&a);
  if (bug)
    sink = *p;
}

// EXPECT(wrap,replace,observe) nested: use-after-free: read of 1 byte, 4 bytes into a freed 24-byte block of slab
// EXPECT(wrap,observe) nested_in_reset: use-after-free: read of 1 byte, 4 bytes into a freed 24-byte block of slab
static void nest(int resets) {
  struct arena *a = new_arena(NULL);
  struct slab *s = arena_alloc(a, sizeof *s);
  slab_init(s, arena_alloc(a, 4 * SLOT), 4 * SLOT);
  char *p = slab_get(s, 24);
  if (!resets || !bug)
    slab_put(s, p);
  if (resets)
    arena_reset(a);
  if (bug)
    sink = p[4];
}
static void nested(void) { nest(0); }
static void nested_in_reset(void) { nest(1); }

static void read_tenth(void *p) { sink = ((char *)p)[9]; }
// EXPECT(wrap,replace) in_cleanup: overflow: read of 1 byte, 0 bytes after a 9-byte block of arena
static void in_cleanup(void) {
  struct arena *a = new_arena(NULL);
  a->cleanup = read_tenth;
  a->cleanup_data = arena_calloc(a, 1, 10 - bug);
  arena_reset(a);
}

static jmp_buf escape;
static void jump_out(void *unused) { longjmp(escape, 1); }
// EXPECT(wrap,replace,observe) after_longjmp: use-after-free: read of 1 byte, 0 bytes into a freed 16-byte block of arena
static void after_longjmp(void) {
  struct arena *a = new_arena(NULL);
  a->cleanup = jump_out;
  if (!setjmp(escape))
    arena_reset(a);
  a->cleanup = NULL;
  char *p = arena_alloc(a, 16);
  arena_reset(a);
  if (bug)
    sink = *p;
}

// The rules name it as a wrapper.
static void *checked_get(struct slab *s, size_t n) {
  void *p = slab_get(s, n);
  EXPECT(p);
  return p;
}

// EXPECT(wrap,replace,observe) leak: leak
static void leak(void) {
  struct slab *s = new_slab();
  for (int i = 0; i < 8; ++i) {
    void *p = checked_get(s, 40);
    if (!bug)
      slab_put(s, p);
    arena_alloc(new_arena(NULL), 40);
  }
  // LEAK: deadbyte: leak: 320 bytes in 8 blocks
  // LEAK: allocated by leak faults.c:[[@LINE-6]] (in checked_get)
  // LEAK-NOT: arena_alloc
}

RUN_CASES(CASE(after_free), CASE(after_reuse), CASE(after_eviction),
          CASE(through_pointers), CASE(overflow), CASE(overflow_of_array),
          CASE(underflow), CASE(in_libc), CASE(unchecked_overflow),
          CASE(unchecked_write), CASE(fresh_pointer), CASE(double_free),
          CASE(late_double_free), CASE(long_after_free),
          CASE(interior), CASE(wrong_pool), CASE(wrong_allocator),
          CASE(given_to_free), CASE(from_malloc), CASE(wrong_size),
          CASE(after_reset), CASE(after_slab_reset), CASE(after_refill),
          CASE(after_reset_of_parent), CASE(after_destroy),
          CASE(after_free_of_chunk), CASE(after_unmapping), CASE(nested),
          CASE(nested_in_reset), CASE(in_cleanup), CASE(after_longjmp),
          CASE(leak))
