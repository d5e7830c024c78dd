// C++ whose operator new calls malloc, as firmware's does.
// RUN: %firmware %t -O2 -nostdinc++ -fno-exceptions %s
// RUN: %board 0 %t | count 0
// RUN: %board 23 %t stale > %t.log
// RUN: %deadbyte report %t.log %t | FileCheck %s
#include "Inputs/cases.h"

void *operator new(size_t Size) { return malloc(Size); }
void operator delete(void *Memory, size_t) noexcept { free(Memory); }

int main(int Argc, char **Argv) {
  choose(Argc, Argv);
  // CHECK: deadbyte: use-after-free: read of 4 bytes
  // CHECK: allocated by {{.*}}new.cpp:[[@LINE+1]]
  int *Number = new int(1);
  delete Number;
  if (bug("stale"))
    Sink = *Number;
}
