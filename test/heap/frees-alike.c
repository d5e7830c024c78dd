// Two frees that the same code follows each keep their line.
// RUN: %deadbyte_cc -O2 %s -o %t
// RUN: %run %t ab 2>&1 | count 0
// RUN: not %run %t aA 2>&1 | FileCheck %s --check-prefix=FIRST
// RUN: not %run %t bB 2>&1 | FileCheck %s --check-prefix=SECOND
#include <stdlib.h>

volatile int sink;
char *first, *second;

__attribute__((noinline)) void run(const char *code) {
  for (;;)
    switch (*code++) {
    case 'a':
      if (!first)
        break;
      // FIRST: freed by run frees-alike.c:[[#@LINE+1]]
      free(first);
      sink = 4, sink = 5, sink = 6;
      break;
    case 'b':
      if (!second)
        break;
      // SECOND: freed by run frees-alike.c:[[#@LINE+1]]
      free(second);
      sink = 4, sink = 5, sink = 6;
      break;
    case 'A': sink = *first; break;
    case 'B': sink = *second; break;
    default: return;
    }
}

int main(int argc, char **argv) {
  first = malloc(1), second = malloc(1);
  run(argv[1]);
}
