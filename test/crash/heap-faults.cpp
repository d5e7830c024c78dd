// A fault that the heap explains is reported as what it is.
// RUN: %deadbyte_cxx -O0 %s -o %t.0
// RUN: %deadbyte_cxx -O2 -fplugin-arg-deadbyte-checks=heap %s -o %t.2
// RUN: %python %S/../heap/Inputs/each_case.py %s %run %t.0
// RUN: %python %S/../heap/Inputs/each_case.py %s %run %t.2
// RUN: not %run %t.0 uninitialized 0 bug 2>&1 | FileCheck %s --check-prefix=SOURCE
#include "../heap/Inputs/cases.h"
#include <csignal>
#include <unistd.h>

#define UNCHECKED __attribute__((noinline, no_sanitize("address")))
static volatile long Sink;

struct Node {
  long Value;
  Node *volatile Next;
  void (*volatile Callback)();
};
UNCHECKED static Node *nextOf(Node *From) { return From->Next; }

// CASE: uninitialized 0
// uninitialized: deadbyte: uninitialized-pointer: access through a pointer that was never initialized
// uninitialized: heap-faults.cpp:[[@LINE+7]]
// SOURCE: never initialized, probably from this 24-byte block
// SOURCE: allocated by {{.*}}heap-faults.cpp:[[@LINE+2]]
CASE(uninitialized) {
  Node *First = new Node;
  if (!Bug)
    First->Next = First, First->Value = 0;
  Sink = First->Next->Value;
  delete First;
}

// CASE: uninitialized_callback 0
// uninitialized_callback: deadbyte: uninitialized-pointer: call through a pointer that was never initialized
// uninitialized_callback: heap-faults.cpp:[[@LINE+5]]
CASE(uninitialized_callback) {
  Node *First = new Node;
  if (!Bug)
    First->Callback = [] {};
  First->Callback();
  delete First;
}

// CASE: uninitialized_in_library 0
// uninitialized_in_library: deadbyte: uninitialized-pointer:
// uninitialized_in_library: heap-faults.cpp:[[@LINE+4]]
CASE(uninitialized_in_library) {
  char *volatile *Names = new char *[2];
  Names[Bug] = const_cast<char *>("1");
  Sink = strverscmp(Names[0], "2");
  delete[] Names;
}

// CASE: read_from_freed_block 0
// read_from_freed_block: deadbyte: use-after-free: access through a pointer that was read from a freed block
// read_from_freed_block: heap-faults.cpp:[[@LINE+6]]
CASE(read_from_freed_block) {
  static Node Last;
  Node *First = new Node{0, &Last};
  if (Bug)
    delete First;
  nextOf(First)->Value = 1;
  if (!Bug)
    delete First;
}

// CASE: read_from_pad 0
// read_from_pad: deadbyte: overflow: access through a pointer that was read from outside a block
CASE(read_from_pad) {
  Node *First = static_cast<Node *>(malloc(Bug ? 8 : sizeof(Node)));
  if (!Bug)
    First->Next = First;
  nextOf(First)->Value = 1;
  free(First);
}

// CASE: far_index 100 5000000
// far_index: deadbyte: overflow: {{.*}} unmapped memory, {{[0-9]+}} bytes after a [[#SIZE]]-byte block
// far_index: heap-faults.cpp:[[@LINE+1]]
UNCHECKED static void poke(volatile int *Array, long Index) { Array[Index] = 1; }
CASE(far_index) {
  int *Array = static_cast<int *>(malloc(Size));
  poke(Array, Sink + (Bug ? 1L << 32 : 0));
  free(Array);
}

// CASE: runaway_loop 100
// runaway_loop: deadbyte: overflow: {{.*}} unmapped memory, {{[0-9]+}} bytes after a 100-byte block
UNCHECKED static void findZero(volatile char *volatile Start) {
  for (volatile char *At = Start; *At; ++At) {
  }
}
CASE(runaway_loop) {
  char *Text = static_cast<char *>(memset(malloc(Size), 1, Size));
  Text[Size - 1] = Bug;
  findZero(Text);
  free(Text);
}

static void exitQuietly(int) { _exit(0); }
// CASE: despite_own_handler 0
// despite_own_handler: deadbyte: uninitialized-pointer:
CASE(despite_own_handler) {
  signal(SIGSEGV, exitQuietly);
  signal(SIGBUS, exitQuietly);
  uninitialized(Size, Bug);
}

// The pages of a large freed block are gone, and must fault to us.
// CASE: freed_pages_despite_handler_and_mask 5000000
// freed_pages_despite_handler_and_mask: deadbyte: use-after-free: {{.*}}freed
CASE(freed_pages_despite_handler_and_mask) {
  signal(SIGSEGV, exitQuietly);
  sigset_t All;
  sigfillset(&All);
  sigprocmask(SIG_BLOCK, &All, nullptr);
  Node *First = static_cast<Node *>(malloc(Size));
  First->Next = First;
  if (Bug)
    free(First);
  First->Next->Value = 1;
  if (!Bug)
    free(First);
}
