// The checks at exit come after all of the program's own clean-up, and leave
// its output and its own failure alone.
// RUN: %deadbyte_cc -O2 -pthread %s -o %t
// RUN: %deadbyte_cc -O2 -pthread -static %s -o %t.static
// RUN: %python %S/../heap/Inputs/each_case.py %s %run %t
// RUN: %python %S/../heap/Inputs/each_case.py %s %run %t.static
//
// DEFINE: %{status} = sh -c '"$@" 2>/dev/null; echo status $?' - %run
// RUN: %{status} %t buffered_output 0 bug | FileCheck %s --check-prefix=FLUSHED -DSTATUS=23
// RUN: %{status} %t buffered_output 3 bug | FileCheck %s --check-prefix=FLUSHED -DSTATUS=3
// RUN: %{status} %t.static buffered_output 0 bug | FileCheck %s --check-prefix=FLUSHED -DSTATUS=23
// RUN: %{status} %t closed_descriptors 0 bug | grep -x 'status 23'
// RUN: %{status} %t closed_descriptors 0 control | grep -x 'status 0'
// RUN: env DEADBYTE_OPTIONS=halt_on_error=0 %{status} %t error_then_exit 0 bug | grep -x 'status 23'
// RUN: env DEADBYTE_OPTIONS=halt_on_error=0 %{status} %t error_then_exit 5 bug | grep -x 'status 23'
// RUN: env DEADBYTE_OPTIONS=halt_on_error=0 %{status} %t error_then_exit 5 control | grep -x 'status 5'
// RUN: %if native %{ bash -c 'ulimit -v 400000; %t out_of_memory 0 control' 2>&1 | count 0 %}
// RUN: %if native %{ not bash -c 'ulimit -v 400000; %t out_of_memory 0 bug' 2>&1 | grep 'leak: 77 bytes' %}
#define _GNU_SOURCE
#include "Inputs/leaks.h"
#include <stdio.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>

static void *volatile Global;
static unsigned long Disguised;

// Its only pointer is disguised, so it is a leak until the destructor has run.
__attribute__((destructor(101))) static void freeLast(void) {
  if (Disguised)
    free((void *)~Disguised);
}
// CASE: freed_by_destructor 24
// freed_by_destructor: leak: 24 bytes
CASE(freed_by_destructor) { Disguised = ~(unsigned long)fresh(Size, Bug); }

// FLUSHED: last words
// FLUSHED-NEXT: through another stream
// FLUSHED-NEXT: status [[STATUS]]
CASE(buffered_output) {
  Global = fresh(8, Bug);
  puts("last words");
  fputs("through another stream\n", fdopen(dup(1), "w"));
  scrub();
  exit(Size);
}

static void *lockOutput(void *Unused) {
  flockfile(stdout);
  rest();
  return Unused;
}
// CASE: output_is_locked 24
// output_is_locked: leak: 24 bytes
CASE(output_is_locked) {
  puts("buffered");
  startAndAwait(lockOutput, 0, 0);
  Global = fresh(Size, Bug);
}

CASE(closed_descriptors) {
  Global = fresh(8, Bug);
  close_range(0, ~0U, 0);
}

CASE(error_then_exit) {
  char *volatile Block = malloc(8);
  Block[7 + Bug] = 1;
  free(Block);
  _exit(Size);
}

// The kernel writes where no check can see it.
static void spoil(void *Byte) {
  int Ends[2];
  pipe(Ends);
  write(Ends[1], "x", 1);
  syscall(__NR_read, Ends[0], Byte, 1);
}
// CASE: spoiled_poison 0 1 2
// spoiled_poison: write-after-free: 1 byte overwritten, 3 bytes into a freed 10-byte block
// spoiled_poison: found at exit
CASE(spoiled_poison) {
  char *Block = Global = malloc(10);
  if (Bug)
    free(Block);
  spoil(Block + 3);
  (Size == 0 ? exit : Size == 1 ? _exit : quick_exit)(0);
}

CASE(out_of_memory) {
  Global = fresh(77, Bug);
  static void **volatile Chain;
  for (size_t Bytes = 1 << 24; Bytes >= 4096; Bytes /= 2)
    for (void **Link; (Link = malloc(Bytes)); Chain = Link)
      *Link = Chain;
  while (mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED) {
  }
}

static void passOnStatusOf(pid_t Child) {
  int Status;
  waitpid(Child, &Status, 0);
  if (Status)
    _exit(WIFEXITED(Status) ? WEXITSTATUS(Status) : 1);
}

static void *holdOnStack(void *Unused) {
  void *volatile Held = malloc(33);
  rest();
  return Held;
}
// The parent's lost block, and that of a thread which the child lacks, are not
// the child's.
// CASE: forked_child 24
// forked_child-NOT: leak:
// forked_child: leak: 24 bytes in 1 block
// forked_child-NOT: leak:
CASE(forked_child) {
  startAndAwait(holdOnStack, 0, 0);
  unsigned long Parents = ~(unsigned long)fresh(55, 0);
  __asm__("" : "+r"(Parents));
  pid_t Child = fork();
  if (!Child) {
    Global = fresh(Size, Bug);
    scrub();
    exit(0);
  }
  free((void *)~Parents);
  passOnStatusOf(Child);
}

// CASE: spoiled_in_forked_child 10 70000 5000000
// spoiled_in_forked_child: overflow: 1 byte overwritten, 0 bytes after a [[#SIZE]]-byte block
CASE(spoiled_in_forked_child) {
  char *Block = Global = malloc(Size + !Bug);
  pid_t Child = fork();
  if (!Child) {
    spoil(Block + Size);
    _exit(0);
  }
  passOnStatusOf(Child);
}

// The child shares the parent's memory, and must not use up its check.
// CASE: after_vfork 24
// after_vfork: leak: 24 bytes
CASE(after_vfork) {
  pid_t Child = vfork();
  if (!Child)
    _exit(0);
  passOnStatusOf(Child);
  Global = fresh(Size, Bug);
}
