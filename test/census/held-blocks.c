// All that a leak holds is counted, though only ten of its stacks are shown.
// RUN: %deadbyte_cc %s -o %t
// RUN: %deadbyte run -- %run %t 2>&1 | grep ' lost_bytes=0 '
// RUN: not %deadbyte run -- %run %t bug 2>&1 | FileCheck %s
// CHECK:          104 bytes in 1 block definitely lost, and 1300 bytes in 13 blocks lost through it
// CHECK-COUNT-10: holds {{.*}}held-blocks.c:{{.*}} 100 bytes in 1 block
// CHECK-NEXT:     holds (from other stacks) 300 bytes in 3 blocks
// CHECK:          CENSUS {{.*}} lost_bytes=1404
#include <stdlib.h>

static void **volatile Root;
#define THREE(From) Root[From] = malloc(100), Root[From + 1] = malloc(100), Root[From + 2] = malloc(100)

int main(int Count, char **Arguments) {
  Root = malloc(13 * sizeof(void *));
  THREE(0), THREE(3), THREE(6), THREE(9), Root[12] = malloc(100);
  if (Count > 1)
    Root = NULL;
}
