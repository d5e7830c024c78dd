// Of two threads that free one block at once, exactly one is reported.
// RUN: %deadbyte_cc -O2 -pthread %s -o %t
// RUN: env DEADBYTE_OPTIONS=halt_on_error=0 not %run %t bug 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not=deadbyte:
// RUN: %run %t 2>&1 | count 0
// CHECK: deadbyte: double-free
// CHECK: thread
#include <pthread.h>
#include <stdlib.h>

static pthread_barrier_t Start;
static void *release(void *Block) {
  pthread_barrier_wait(&Start);
  free(Block);
  return NULL;
}

int main(int Argc, char **Argv) {
  void *Block = malloc(300);
  pthread_t Other;
  pthread_barrier_init(&Start, NULL, 2);
  pthread_create(&Other, NULL, release, Argc > 1 ? Block : NULL);
  release(Block);
  pthread_join(Other, NULL);
}
