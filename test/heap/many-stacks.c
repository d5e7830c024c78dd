// Stacks stay apart while threads outgrow the table that remembers them.
// RUN: %deadbyte_cc -O2 -pthread %s -o %t
// RUN: not %run %t stale 2>&1 | FileCheck %s
// RUN: %run %t 2>&1 | count 0
#include <pthread.h>
#include <stdlib.h>

enum { Bits = 15 };
static char *follow(unsigned Path);

__attribute__((noinline)) static char *left(unsigned Path) {
  char *volatile Block = follow(Path);
  return Block;
}
__attribute__((noinline)) static char *right(unsigned Path) {
  char *volatile Block = follow(Path);
  return Block + 0 * *Block;
}
__attribute__((always_inline)) static inline char *follow(unsigned Path) {
  return Path == 1 ? malloc(8) : Path % 2 ? right(Path / 2) : left(Path / 2);
}

static void *followAll(void *Unused) {
  for (unsigned Path = 1 << Bits; Path < 2 << Bits; ++Path)
    free(follow(Path));
  return Unused;
}

int main(int Argc, char **Argv) {
  pthread_t Other;
  pthread_create(&Other, NULL, followAll, NULL);
  followAll(NULL);
  pthread_join(Other, NULL);
  volatile char *Block = follow(0xD000);
  if (Argc > 1)
    free((void *)Block);
  // CHECK: deadbyte: use-after-free
  // CHECK: allocated by
  // CHECK-SAME: < right
  // CHECK-NOT: < right
  // CHECK: < left
  // CHECK-NOT: < left
  // CHECK: < right
  // CHECK-NOT: < right
  // CHECK: < main
  *Block = 1;
  free((void *)Block);
}
