// Code written for compiler-rt's public headers keeps working. ASan itself must
// pass the same controls.
// RUN: %deadbyte_cc -O1 -pthread %s -o %t
// RUN: %deadbyte_cc -O1 -pthread -static %s -o %t.static
// RUN: %python %S/../heap/Inputs/each_case.py %s %run %t
// RUN: %python %S/../heap/Inputs/each_case.py %s %run %t.static
// RUN: %if native %{ %clang -O1 -fsanitize=address %s -o %t.asan %}
// RUN: %if native %{ %t.asan queries 0 control && %t.asan hooks 0 control %}
// RUN: %run %t prints 0 control 2>&1 | FileCheck %s --check-prefix=PRINTS
#include "../leak/Inputs/leaks.h"
#include <assert.h>
#include <sanitizer/allocator_interface.h>
#include <sanitizer/asan_interface.h>
#include <sanitizer/lsan_interface.h>
#include <stdio.h>
#include <ucontext.h>

static void *volatile Global;

// CASE: ignore_object 24
// ignore_object: leak: 24 bytes
CASE(ignore_object) { __lsan_ignore_object(fresh(Size, Bug)); }

static void *loseBlock(void *Unused) { return fresh(ThreadSize, ThreadBug); }
// The pause is one thread's own.
// CASE: disabled 24
// disabled: leak: 24 bytes in 1 block
// disabled: in all, 24 bytes
CASE(disabled) {
  __lsan_disable();
  __lsan_disable();
  __lsan_enable();
  fresh(7, 1);
  pthread_join(start(loseBlock, Size, Bug), (void **)&Global);
  __lsan_enable();
}

// CASE: root_region 24
// root_region: leak: 8 bytes in 1 block definitely lost, and 24 bytes
CASE(root_region) {
  void **Region = malloc(8);
  *Region = malloc(Size);
  __lsan_register_root_region(Region, 8);
  if (Bug)
    __lsan_unregister_root_region(Region, 8);
  else
    Global = Region;
}

static int TurnedOff;
int __lsan_is_turned_off(void) { return TurnedOff; }
// CASE: turned_off 24
// turned_off: leak: 24 bytes
CASE(turned_off) {
  TurnedOff = !Bug;
  fresh(Size, 1);
}

// CASE: recoverable_check 24
// recoverable_check: leak: 24 bytes
// recoverable_check: went on
CASE(recoverable_check) {
  Global = fresh(Size, Bug);
  assert(__lsan_do_recoverable_leak_check() == Bug);
  assert(__lsan_do_recoverable_leak_check() == Bug);
  if (Bug)
    fputs("went on\n", stderr);
}

// CASE: final_check 24
// final_check: leak: 24 bytes
// final_check-NOT: leak:
CASE(final_check) {
  Global = fresh(Size, Bug);
  __lsan_do_leak_check();
  assert(!Bug);
  Global = NULL;
}

// CLEAN: queries 0
CASE(queries) {
  size_t Before = __sanitizer_get_current_allocated_bytes();
  char *Block = Global = malloc(100);
  assert(__sanitizer_get_current_allocated_bytes() == Before + 100);
  assert(__sanitizer_get_heap_size() >= Before + 100);
  assert(__sanitizer_get_ownership(Block) && !__sanitizer_get_ownership(Block + 1));
  assert(__sanitizer_get_allocated_size(Block) == 100);
  assert(__sanitizer_get_allocated_begin(Block + 50) == Block);
  assert(!__asan_address_is_poisoned(Block + 99) && __asan_address_is_poisoned(Block + 100));
  assert(__asan_region_is_poisoned(Block + 1, 110) == Block + 100);
  void *Begin, *Trace[8];
  size_t Bytes;
  int Thread = -1;
  assert(!strcmp(__asan_locate_address(Block + 7, NULL, 0, &Begin, &Bytes), "heap"));
  assert(Begin == Block && Bytes == 100);
  assert(__asan_get_alloc_stack(Block, Trace, 8, &Thread) > 1 && Thread == 0);
  assert(!__asan_get_free_stack(Block, Trace, 8, &Thread));
  free(Block);
  assert(__asan_get_free_stack(Global, Trace, 8, &Thread));
  assert(!__sanitizer_get_ownership(Global) && __asan_address_is_poisoned(Global));
  __sanitizer_purge_allocator();
}

static volatile long Balance;
static void onMalloc(const volatile void *Block, size_t Size) { Balance += Size; }
static void onFree(const volatile void *Block) {
  Balance -= __sanitizer_get_allocated_size(Block);
}
// CLEAN: hooks 0
CASE(hooks) {
  assert(__sanitizer_install_malloc_and_free_hooks(onMalloc, onFree));
  Global = malloc(10);
  Global = realloc(Global, 5000000);
  Global = realloc(Global, 6000000);
  assert(Balance == 6000000);
  free(Global);
  assert(Balance == 0);
}

static void onReport(const char *Text) { fprintf(stderr, "told %s", Text); }
static void onDeath(void) { fprintf(stderr, "dying of %s\n", __asan_get_report_description()); }
// CASE: callbacks 24
// callbacks: told deadbyte: overflow: write of 1 byte
// callbacks: dying of overflow
CASE(callbacks) {
  __asan_set_error_report_callback(onReport);
  __sanitizer_set_death_callback(onDeath);
  volatile char *Block = Global = malloc(Size);
  Block[Size - !Bug] = 1;
}

// CASE: poisoned_by_hand 24
// poisoned_by_hand: deadbyte: {{.*}}write of 1 byte
CASE(poisoned_by_hand) {
  volatile char *Block = Global = malloc(Size);
  __asan_poison_memory_region(Block, Size);
  __asan_unpoison_memory_region(Block, 8);
  Block[7 + Bug] = 1;
}

// PRINTS: deadbyte: note: {{.*}} is 3 bytes into a 12345678-byte block
// PRINTS: deadbyte: note: the program asked for this stack
// PRINTS: interfaces.c:[[@LINE+5]]
// PRINTS: deadbyte: note: 12345678 bytes in 1 block still live
CASE(prints) {
  Global = malloc(12345678);
  __asan_describe_address((char *)Global + 3);
  __sanitizer_print_stack_trace();
  __sanitizer_print_memory_profile(100, 1);
}

static ucontext_t Origin, Fiber;
static void runFiber(void) {
  const void *Begin;
  size_t Bytes;
  __sanitizer_finish_switch_fiber(NULL, &Begin, &Bytes);
  assert((size_t)((char *)Global - (const char *)Begin) < Bytes);
  __sanitizer_start_switch_fiber(NULL, Begin, Bytes);
  setcontext(&Origin);
}
// CASE: fiber_switches 24
// fiber_switches: leak: 24 bytes
CASE(fiber_switches) {
  static char Stack[65536];
  void *Fake;
  const void *Begin;
  size_t Bytes;
  Global = &Bytes;
  getcontext(&Fiber);
  Fiber.uc_stack = (stack_t){.ss_sp = Stack, .ss_size = sizeof(Stack)};
  makecontext(&Fiber, runFiber, 0);
  __sanitizer_start_switch_fiber(&Fake, Stack, sizeof(Stack));
  swapcontext(&Origin, &Fiber);
  __sanitizer_finish_switch_fiber(Fake, &Begin, &Bytes);
  assert(Begin == Stack && Bytes == sizeof(Stack));
  Global = fresh(Size, Bug);
}
