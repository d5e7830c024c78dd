// What the programs of this folder share.
#include "../../heap/Inputs/cases.h"
#include <pthread.h>
#include <semaphore.h>
#include <unistd.h>

#define APART __attribute__((noinline))

/// A new block; with Lose, a null pointer instead of it.
APART static void *fresh(long Size, int Lose) {
  void *volatile Block = malloc(Size);
  if (Lose)
    Block = NULL;
  return Block;
}

/// Overwrites what returned calls have left on the stack and in registers.
APART __attribute__((zero_call_used_regs("all"))) static void scrub(void) {
  volatile char Bytes[8192];
  for (unsigned I = 0; I < sizeof(Bytes); ++I)
    Bytes[I] = 0;
}

static sem_t Ready;
static long ThreadSize;
static int ThreadBug;

static pthread_t start(void *(*Routine)(void *), long Size, int Bug) {
  ThreadSize = Size;
  ThreadBug = Bug;
  pthread_t Thread;
  pthread_create(&Thread, NULL, Routine, NULL);
  return Thread;
}

/// Returns when the thread has called rest().
static void startAndAwait(void *(*Routine)(void *), long Size, int Bug) {
  start(Routine, Size, Bug);
  sem_wait(&Ready);
}

static void rest(void) {
  scrub();
  sem_post(&Ready);
  for (;;)
    pause();
}
