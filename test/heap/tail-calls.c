// Tail calls that form a cycle still run in bounded stack.
// RUN: %deadbyte_cc -O2 %s -o %t
// RUN: %run %t | FileCheck %s
// CHECK: 1 0
#include <stdio.h>

#define APART __attribute__((noinline))
APART int isOdd(long N);
APART int isEven(long N) { return N ? isOdd(N - 1) : 1; }
APART int isOdd(long N) { return N ? isEven(N - 1) : 0; }

int (*volatile Next)(long);
APART int step(long N) { return N ? Next(N - 1) : 0; }

int main(int Argc, char **Argv) {
  Next = step;
  printf("%d %d\n", isEven(Argc * 5000000L), step(5000000));
}
