// A lane that a vectorised loop does not want is not read, even where the
// optimiser could know the size of the block, which has been freed.
// REQUIRES: x86_64, native
// RUN: %deadbyte_cxx -O3 %s -o %t
// RUN: %t 2>&1 | count 0
// RUN: not %t new 2>&1 | FileCheck %s
// RUN: not %t malloc 2>&1 | FileCheck %s
// RUN: not %t reference 2>&1 | FileCheck %s
// CHECK: deadbyte: use-after-free: read of 4 bytes
#include <stdlib.h>
#include <string.h>

#define CLONED                                                                 \
  __attribute__((target_clones("default", "avx2", "arch=x86-64-v4")))

struct Row {
  int Cells[64];
};
int Wanted[64];

__attribute__((always_inline)) inline int sum(const int *Cells) {
  int Total = 0;
  for (int I = 0; I < 64; ++I)
    if (Wanted[I])
      Total += Cells[I];
  return Total;
}

CLONED int fromNew() {
  int *Cells = new int[64];
  delete[] Cells;
  return sum(Cells);
}

CLONED int fromMalloc() {
  auto *Cells = static_cast<int *>(malloc(sizeof(Row)));
  if (!Cells)
    abort();
  free(Cells);
  return sum(Cells);
}

CLONED int fromReference(Row &Given) {
  delete &Given;
  return sum(Given.Cells);
}

int main(int Argc, char **Argv) {
  auto Want = [&](const char *Case) {
    Wanted[9] = Argc > 1 && !strcmp(Argv[1], Case);
  };
  Want("new");
  int Total = fromNew();
  Want("malloc");
  Total += fromMalloc();
  Want("reference");
  return Total + fromReference(*new Row);
}
