// Without access checks, a bad read returns the fill.
// RUN: %deadbyte_cc -O0 -fplugin-arg-deadbyte-checks=heap %s -o %t
// RUN: %run %t | FileCheck %s
// RUN: %deadbyte_cc -O2 -fplugin-arg-deadbyte-checks=heap %s -o %t
// RUN: %run %t | FileCheck %s
// CHECK: fresh cdcdcdcd, live 7, pads fdfdfdfd fdfdfdfd, dead dddddddd
#include <stdio.h>
#include <stdlib.h>

int main(void) {
  unsigned *Block = malloc(8);
  Block[0] = 7;
  printf("fresh %x, live %x, pads %x %x, ", Block[1], Block[0], Block[-1], Block[2]);
  free(Block);
  printf("dead %x\n", Block[0]);
}
