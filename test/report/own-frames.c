// A block's stacks show nothing of the runtime, though a program that is not
// position-independent makes it call malloc as anyone else would. A stack with no
// frame of the user's is cut short.
// REQUIRES: native
// RUN: %deadbyte_cc -O1 -shared -fPIC -DLIBRARY %s -o %t.so
// RUN: %clang -fno-pie -no-pie %s %t.so -o %t
// RUN: %deadbyte run --preload -- %t 2>&1 | grep 'census passed'
// RUN: not %deadbyte run --preload -- %t bug 2>&1 | FileCheck %s
// RUN: %python -c 'print("""{"deadbyte":1,"type":"finding","kind":"crash","headline":"h",\
// RUN:   "modules":[{"path":"/usr/lib/host"}],"stack":""", [[0, n] for n in range(30)], "}")' > %t.log
// RUN: %deadbyte report %t.log | FileCheck %s --check-prefix=LONG
// RUN: %deadbyte report --all-frames %t.log | grep host+ | count 30
// LONG:      host+0xb
// LONG-NEXT: (18 library frames)
#include <stdlib.h>

#ifdef LIBRARY
// CHECK: freed by twice own-frames.c:[[#@LINE+4]] < main
// CHECK: allocated by twice own-frames.c:[[#@LINE+2]] < main
void twice(int Bug) {
  void *volatile Block = malloc(8);
  free(Block);
  if (Bug)
    free(Block);
}
#else
void twice(int Bug);
void *volatile Taken;
int main(int Count, char **Arguments) {
  Taken = (void *)malloc, Taken = (void *)free;
  twice(Count > 1);
}
#endif
