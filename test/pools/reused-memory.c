// When a pool's memory goes away or gets another use, no stale record causes a
// report. The last case shows that the checks were on.
// DEFINE: %{mode} = wrap
// DEFINE: %{level} = -O0
// DEFINE: %{check} = sed 's/MODE/%{mode}/; s/PADS/tail/' %S/Inputs/allocators.yaml > %t.yaml \
// DEFINE:   && %deadbyte_cc %{level} -pthread -fplugin-arg-deadbyte-rules=%t.yaml %s -o %t \
// DEFINE:   && %python %S/Inputs/expect.py %s any %run %t
// RUN: %{check}
// REDEFINE: %{level} = -O2
// RUN: %{check}
// REDEFINE: %{mode} = observe
// RUN: %{check}
#include "Inputs/allocators.h"
#include "Inputs/cases.h"
#include <alloca.h>
#include <pthread.h>
#include <setjmp.h>
#include <sys/mman.h>

#define APART __attribute__((noinline))
enum { BYTES = 16 * SLOT };

APART static void use(void *memory, size_t bytes) {
  volatile char *each = memory;
  for (size_t i = 0; i < bytes; ++i)
    each[i] = i;
  for (size_t i = 0; i < bytes; ++i)
    EXPECT(each[i] == (char)i);
}

// Leaves live, quarantined and reset blocks behind.
APART static void litter(char *memory) {
  struct slab s;
  slab_init(&s, memory, BYTES / 2);
  for (int i = 0; i < 4; ++i)
    slab_put(&s, slab_get(&s, 24));
  static struct arena a;
  a = (struct arena){memory + BYTES / 2, BYTES / 2};
  for (int i = 0; i < 8; ++i)
    arena_calloc(&a, 1, 40);
  arena_reset(&a);
  arena_alloc(&a, 20);
}

static void from_malloc(void) {
  for (int i = 0; i < 3; ++i) {
    char *memory = malloc(BYTES);
    litter(memory);
    memory = realloc(memory, 2 * BYTES);
    use(memory, 2 * BYTES);
    litter(memory);
    free(memory);
  }
}

static void from_mmap(void) {
  int access = PROT_READ | PROT_WRITE, flags = MAP_PRIVATE | MAP_ANONYMOUS;
  char *memory = mmap(NULL, 1 << 16, access, flags, -1, 0);
  litter(memory);
  munmap(memory, 1 << 16);
  EXPECT(mmap(memory, 1 << 16, access, flags, -1, 0) != MAP_FAILED);
  use(memory, BYTES);
  litter(memory);
  mmap(memory, 1 << 16, access, flags | MAP_FIXED, -1, 0);
  use(memory, BYTES);
  litter(memory);
  mprotect(memory, 1 << 16, PROT_NONE);
}

static jmp_buf escape;
APART static void pool_on_stack(int jumps) {
  _Alignas(16) char memory[BYTES];
  litter(memory);
  if (jumps)
    longjmp(escape, 1);
}
APART static void other_frame(void) {
  char memory[2 * BYTES];
  use(memory, sizeof memory);
}

static void from_stack(void) {
  for (int i = 0; i < 3; ++i)
    pool_on_stack(0);
  other_frame();
}

static void from_stack_by_longjmp(void) {
  for (volatile int i = 0; i < 3; ++i)
    if (!setjmp(escape))
      pool_on_stack(1);
  other_frame();
}

static void from_scopes(void) {
  {
    _Alignas(16) char memory[BYTES];
    litter(memory);
  }
  {
    char other[BYTES];
    use(other, BYTES);
  }
  for (volatile int bytes = BYTES; bytes < BYTES + 3; ++bytes) {
    _Alignas(16) char memory[bytes];
    use(memory, bytes);
    litter(memory);
  }
}

static void *litter_elsewhere(void *memory) {
  litter(memory);
  pool_on_stack(0);
  other_frame();
  return NULL;
}
APART static void lend_to_thread(void) {
  _Alignas(16) char memory[BYTES];
  pthread_t thread;
  pthread_create(&thread, NULL, litter_elsewhere, memory);
  pthread_join(thread, NULL);
}
static void from_another_stack(void) {
  lend_to_thread();
  other_frame();
}

static void from_array(void) {
  static _Alignas(16) char memory[BYTES];
  litter(memory);
  memset(memory, 0, sizeof memory);
  use(memory, BYTES);
  litter(memory);
  for (int i = 0; i < BYTES; ++i)
    ((volatile char *)memory)[i] = 1;
  use(memory, BYTES);
}

static void after_destroy(void) {
  char *memory = malloc(BYTES);
  struct arena a;
  arena_create(&a, NULL, memory, BYTES);
  for (int i = 0; i < 8; ++i)
    strcpy(arena_alloc(&a, 30), "text");
  arena_destroy(&a);
  use(memory, BYTES);
  free(memory);
}

static void by_another_pool(void) {
  static _Alignas(16) char memory[BYTES];
  static struct arena first, second;
  arena_create(&first, NULL, memory, BYTES);
  for (int i = 0; i < 8; ++i)
    arena_alloc(&first, 30);
  arena_reset(&first);
  arena_create(&second, NULL, memory, BYTES);
  for (int i = 0; i < 8; ++i)
    use(arena_alloc(&second, 100), 100);
}

static void from_outer_pool(void) {
  static _Alignas(16) char memory[2 * BYTES];
  static struct arena outer;
  arena_create(&outer, NULL, memory, sizeof memory);
  for (int i = 0; i < 3; ++i) {
    char *inner = arena_alloc(&outer, BYTES);
    use(inner, BYTES);
    litter(inner);
    arena_reset(&outer);
  }
}

// EXPECT(any) still_checked: use-after-free: read of 1 byte, 0 bytes into a freed 24-byte block of slab
static void still_checked(void) {
  _Alignas(16) char memory[BYTES];
  struct slab s;
  slab_init(&s, memory, BYTES);
  char *p = slab_get(&s, 24);
  slab_put(&s, p);
  from_stack();
  if (bug)
    sink = *p;
}

RUN_CASES(CASE(from_malloc), CASE(from_mmap), CASE(from_stack),
          CASE(from_stack_by_longjmp), CASE(from_scopes), CASE(from_array),
          CASE(after_destroy), CASE(by_another_pool), CASE(from_outer_pool),
          CASE(from_another_stack), CASE(still_checked))
