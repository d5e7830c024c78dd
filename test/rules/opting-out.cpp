// A function can opt out of access checks, wherever it is inlined, and its
// caller and its allocations stay checked.
// RUN: printf '\357\273\277# Ours.\r\nfun:space::listed\r\nsrc:*/listed.h\r\n[thread]\r\nfun:*checked*\r\n' > %t.list
// RUN: %deadbyte_cxx -O0 -fplugin-arg-deadbyte-ignorelist=%t.list %s -o %t.0
// RUN: %deadbyte_cxx -O2 -fplugin-arg-deadbyte-ignorelist=%t.list %s -o %t.2
// RUN: %run %t.0 2>&1 | count 0
// RUN: %run %t.2 2>&1 | count 0
// RUN: not %run %t.0 checked 2>&1 | FileCheck %s
// RUN: not %run %t.2 checked 2>&1 | FileCheck %s
// CHECK: deadbyte: use-after-free: read of 4 bytes
// CHECK: checked{{.*}}opting-out.cpp:[[@LINE+5]]
#include "Inputs/listed.h"
#include <deadbyte.h>
#include <stdlib.h>

static int checked(int *P) { return *P; }

DEADBYTE_NO_CHECKS static int ours(int *P) { return *P; }
__attribute__((no_sanitize("address"))) static int declared(int *P);
static int declared(int *P) { return *P; }
__attribute__((no_sanitize_address, always_inline)) inline int inlined(int *P) {
  return *P;
}
__attribute__((disable_sanitizer_instrumentation)) int disabled(int *P) {
  return *P;
}
template <typename T> struct Reader {
  __attribute__((no_sanitize("address"))) Reader(T *P) : Value(*P) {}
  T Value;
};
namespace space {
int listed(int *P) { return *P; }
} // namespace space

DEADBYTE_NO_CHECKS static int *dangling() {
  int *volatile P = static_cast<int *>(malloc(sizeof(int)));
  free(P);
  return P;
}

volatile int Sink;

int main(int Argc, char **) {
  int *P = dangling();
  auto Lambda = [](int *Q) __attribute__((no_sanitize("address"))) { return *Q; };
  Sink = ours(P) ^ declared(P) ^ inlined(P) ^ disabled(P) ^ Lambda(P);
  Sink = Reader<int>(P).Value ^ space::listed(P) ^ inListedFile(P);
  if (Argc > 1)
    Sink = checked(P);
}
