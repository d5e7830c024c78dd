// Repeats one operation of the heap or the checks: operations CASE COUNT.
// FLAGS: -pthread
#include "../workloads/Random.h"
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static long Count;
static void *volatile Escaped;

/// Replaces blocks of up to 256 bytes in a window, a few calls deep.
__attribute__((noinline)) static void churn(long Times, int Depth) {
  if (Depth) {
    churn(Times, Depth - 1);
    Escaped = NULL;
    return;
  }
  enum { Window = 1024 };
  void *Blocks[Window] = {0};
  uint64_t Seed = 1;
  for (long I = 0; I < Times; ++I) {
    free(Blocks[I % Window]);
    Blocks[I % Window] = malloc(1 + (nextRandom(&Seed) % 256));
  }
  for (int I = 0; I < Window; ++I)
    free(Blocks[I]);
}

static void *churnInThread(void *Times) {
  churn((long)Times, 8);
  return NULL;
}

static void inThreads(int Threads, void *(*Work)(void *), long Argument) {
  pthread_t Running[64];
  for (int I = 0; I < Threads; ++I)
    pthread_create(&Running[I], NULL, Work, (void *)Argument);
  for (int I = 0; I < Threads; ++I)
    pthread_join(Running[I], NULL);
}

static void oneThread(void) { churn(Count, 8); }
static void twoThreads(void) { inThreads(2, churnInThread, Count / 2); }
static void manyThreads(void) { inThreads(64, churnInThread, Count / 64); }

static void shortThreads(void) {
  for (long I = 0; I < Count; ++I)
    inThreads(1, churnInThread, 10);
}

enum { BatchSize = 1 << 14 };
static void *Batches[2][BatchSize];
static pthread_barrier_t Swap;

static void *freeBatches(void *Unused) {
  for (long Round = 0; Round < Count / BatchSize; ++Round) {
    pthread_barrier_wait(&Swap);
    for (int I = 0; I < BatchSize; ++I)
      free(Batches[Round % 2][I]);
  }
  return Unused;
}

static void acrossThreads(void) {
  pthread_t Freer;
  uint64_t Seed = 1;
  pthread_barrier_init(&Swap, NULL, 2);
  pthread_create(&Freer, NULL, freeBatches, NULL);
  for (long Round = 0; Round < Count / BatchSize; ++Round) {
    for (int I = 0; I < BatchSize; ++I)
      Batches[Round % 2][I] = malloc(1 + (nextRandom(&Seed) % 256));
    pthread_barrier_wait(&Swap);
  }
  pthread_join(Freer, NULL);
}

/// Reads a buffer of dead bytes in an order that no range check covers.
static void poisonLookalike(void) {
  enum { Size = 1 << 16 };
  unsigned char *Bytes = Escaped = memset(malloc(Size), 0xDD, Size);
  uint64_t Seed = 1;
  unsigned long Sum = 0;
  for (long I = 0; I < Count; ++I)
    Sum += Bytes[nextRandom(&Seed) % Size];
  printf("%lu\n", Sum);
  free(Bytes);
}

static void growByOne(void) {
  for (long Size = 1; Size <= Count; ++Size) {
    char *Longer = realloc(Escaped, Size);
    Longer[Size - 1] = 1;
    Escaped = Longer;
  }
  free(Escaped);
}

/// Buffers of 8 to 64 KiB that the program hardly touches.
static void idleBuffers(void) {
  uint64_t Seed = 1;
  for (long I = 0; I < Count; ++I)
    free(Escaped = malloc((8 << 10) << (nextRandom(&Seed) % 4)));
}

/// A list of blocks that stays reachable until the process ends.
static void keepBlocks(long Blocks, size_t Size, size_t Touched) {
  for (long I = 0; I < Blocks; ++I) {
    void **Block = memset(malloc(Size), 1, Touched);
    *Block = Escaped;
    Escaped = (void *)Block;
  }
}

static void liveBlocks(void) { keepBlocks(Count, 16, 16); }

static void largeBlocks(void) {
  keepBlocks(Count, 256 << 10, 8);
  while (Escaped) {
    void **Block = (void **)Escaped;
    Escaped = *Block;
    free((void *)Block);
  }
}

/// Count is the heap's size in MB.
static void forkFromHeap(void) {
  keepBlocks(Count * 1024, 1000, 1000);
  for (int I = 0; I < 20; ++I) {
    if (!fork())
      _exit(0);
    wait(NULL);
  }
}

static void startAndExit(void) {}

int main(int Argc, char **Argv) {
  static const struct {
    const char *Name;
    void (*Run)(void);
  } Cases[] = {
      {"1-thread", oneThread},          {"2-threads", twoThreads},
      {"64-threads", manyThreads},      {"across-threads", acrossThreads},
      {"start-and-exit", startAndExit}, {"poison-lookalike", poisonLookalike},
      {"grow-by-one", growByOne},       {"large-blocks", largeBlocks},
      {"short-threads", shortThreads},  {"fork-from-heap", forkFromHeap},
      {"live-blocks", liveBlocks},      {"idle-buffers", idleBuffers}};
  for (size_t I = 0; Argc == 3 && I < sizeof Cases / sizeof *Cases; ++I) {
    if (strcmp(Argv[1], Cases[I].Name) == 0) {
      Count = strtol(Argv[2], NULL, 10);
      Cases[I].Run();
      return 0;
    }
  }
  return 2;
}
