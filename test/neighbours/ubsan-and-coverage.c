// UBSan reports beside us, and coverage is written even when a leak fails the run.
// REQUIRES: native
// RUN: rm -rf %t.d && mkdir %t.d && cd %t.d
// RUN: %deadbyte_cc -fsanitize=undefined -fprofile-instr-generate -fcoverage-mapping %s -o both
// RUN: %deadbyte_cc --coverage -c %s -o gcov.o && %deadbyte_cc --coverage gcov.o -o gcov
// RUN: ./both 2>&1 | count 0
// RUN: ./gcov 2>&1 | count 0
// RUN: rm default.profraw gcov.gcda
// RUN: not ./both bugs 2>&1 | FileCheck %s --check-prefixes=UBSAN,LEAK
// RUN: not ./gcov bugs 2>&1 | FileCheck %s --check-prefix=LEAK
// RUN: llvm-profdata show --all-functions default.profraw | grep 'Function count: 1'
// RUN: test -s gcov.gcda
// RUN: not ./both large block 2>&1 | FileCheck %s --check-prefix=FREED
#include <limits.h>
#include <stdlib.h>

int main(int Argc, char **Argv) {
  // UBSAN: runtime error: signed integer overflow
  volatile int Sum = INT_MAX - 1 + Argc;
  // LEAK: deadbyte: leak: 5000000 bytes in 1 block
  char *Block = malloc(5000000);
  if (Argc != 2)
    free(Block);
  // UBSan has a handler of its own for the fault that this takes.
  // FREED: deadbyte: use-after-free: write of 1 byte
  if (Argc == 3)
    *Block = 1;
  return 0;
}
