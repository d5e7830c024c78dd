// A variable that is never read still keeps its block reachable when optimised.
// RUN: %deadbyte_cxx -O2 %s -o %t
// RUN: %run %t 2>&1 | count 0
// RUN: not %run %t bug 2>&1 | FileCheck %s
// RUN: %deadbyte_cxx -O2 -flto -fuse-ld=lld %s -o %t
// RUN: %run %t 2>&1 | count 0
// CHECK: deadbyte: leak: 10 bytes in 1 block definitely lost
#include <stdint.h>
#include <stdlib.h>
#include <vector>

static void *Plain;
void *Exported;
static uintptr_t Number;
static thread_local void *OfThread;
static struct {
  int Count;
  void *Items[4];
} Table;

static void quit() { exit(0); }

int main(int Argc, char **) {
  static int *Local = new int;
  Plain = malloc(10);
  Exported = malloc(20);
  Number = (uintptr_t)malloc(30);
  OfThread = malloc(40);
  Table.Items[2] = malloc(50);
  if (Argc > 1)
    Plain = nullptr;
  void *Buffer = malloc(60);
  std::vector<int> Numbers(70);
  quit();
  free(Buffer);
}
