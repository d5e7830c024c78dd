// A serial number names the same allocation in every run.
// RUN: %deadbyte_cc -O2 %s -o %t
// RUN: not %run %t bug 2> %t.report
// RUN: grep -o 'break_on_serial=[0-9]*' %t.report | cut -d= -f2 > %t.serial
// RUN: xargs -a %t.serial -I @ env DEADBYTE_OPTIONS=break_on_serial=@ %run %t 2>&1 \
// RUN:   | FileCheck %s --check-prefix=BREAK
// RUN: xargs -a %t.serial -I @ env DEADBYTE_OPTIONS=quarantine_mb=0:stack_depth=5:trace=refs:break_on_serial=@ \
// RUN:   %run %t 2>&1 | FileCheck %s --check-prefix=BREAK
// RUN: xargs -a %t.serial -I @ env DEADBYTE_OPTIONS=fail_on_serial=@ %run %t 2>&1 \
// RUN:   | FileCheck %s --check-prefix=FAIL
// RUN: %run %t 2>&1 | count 0
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

int main(int Argc, char **Argv) {
  for (int I = 0; I < 5000; ++I)
    free(malloc(I));
  char *Old = malloc(8);
  // BREAK: serials.c:[[@LINE+1]]
  char *Block = realloc(Old, 16);
  if (!Block) {
    // FAIL: realloc failed, 1
    printf("realloc failed, %d\n", errno == ENOMEM);
    Block = Old;
  }
  free(Block);
  return Argc > 1 ? *Block : 0;
}
