// Correct programs behave as they do under glibc.
// RUN: %deadbyte_cc -O2 -pthread %s -o %t
// RUN: env DEADBYTE_OPTIONS=quarantine_mb=4 %python %S/Inputs/each_case.py %s %run %t
// RUN: %if native %{ bash -c 'ulimit -v 2000000; %t near_the_limit 1500 control' 2>&1 | count 0 %}
// RUN: %if native %{ %t many_large_blocks 200000 control 2>&1 | count 0 %}
// RUN: %if native %{ %t short_threads 20000 control 2>&1 | count 0 %}
// RUN: %if native %{ %t sparse_giant 8000000000 control 2>&1 | count 0 %}
#include "Inputs/cases.h"
#include <assert.h>
#include <deadbyte.h>
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

static long peakMegabytes(void) {
  struct rusage Usage;
  getrusage(RUSAGE_SELF, &Usage);
  return Usage.ru_maxrss / 1024;
}

static unsigned char *Shared[256];

/// Passes blocks full of dead bytes between threads.
static void *trade(void *Times) {
  unsigned Seed = (size_t)&Seed;
  for (long I = 0; I < (long)Times; ++I) {
    size_t Size = 1 + rand_r(&Seed) % (I % 500 ? 600 : 2000000);
    unsigned char *Block = memset(malloc(Size), 0xDD, Size);
    Block = __atomic_exchange_n(&Shared[Size % 256], Block, __ATOMIC_ACQ_REL);
    assert(!Block || *Block == 0xDD);
    free(Block);
  }
  return NULL;
}

// CLEAN: threads_and_forks 20000
CASE(threads_and_forks) {
  pthread_t Threads[6];
  for (int I = 0; I < 6; ++I)
    pthread_create(&Threads[I], NULL, trade, (void *)Size);
  for (int I = 0; I < 10; ++I) {
    deadbyte_verify_heap();
    if (!fork())
      trade((void *)200), _exit(0);
    int Status;
    assert(wait(&Status) > 0 && !Status);
  }
  for (int I = 0; I < 6; ++I)
    pthread_join(Threads[I], NULL);
}

static unsigned char *Watched;
static volatile int Signals;
static void onSignal(int Number) { Signals += Watched[Signals % 64] == 0xFD; }

// CLEAN: checks_in_signal_handlers 50
CASE(checks_in_signal_handlers) {
  Watched = memset(malloc(64), 0xFD, 64);
  signal(SIGALRM, onSignal);
  setitimer(ITIMER_REAL, &(struct itimerval){{0, 200}, {0, 200}}, NULL);
  while (Signals < Size)
    trade((void *)100);
  signal(SIGALRM, SIG_IGN);
}

// CLEAN: errno_is_kept 10 100000 9000000
CASE(errno_is_kept) {
  for (int I = 0; I < 50; ++I) {
    errno = EDOM;
    free(realloc(malloc(Size), 2 * Size));
    assert(errno == EDOM);
  }
}

// CLEAN: grow_by_one 300000
CASE(grow_by_one) {
  char *Block = NULL;
  for (long I = 0; I < Size; ++I)
    (Block = realloc(Block, I + 1))[I] = I;
  for (long I = 0; I < Size; ++I)
    assert(Block[I] == (char)I);
  free(Block);
}

static pthread_key_t Key;
static void lateWork(void *Block) { free(realloc(Block, 100)); }
static void *briefly(void *Unused) {
  pthread_setspecific(Key, malloc(10));
  return NULL;
}

CASE(short_threads) {
  pthread_key_create(&Key, lateWork);
  for (long I = 0; I < Size; ++I) {
    pthread_t Thread;
    pthread_create(&Thread, NULL, briefly, NULL);
    pthread_join(Thread, NULL);
  }
  assert(peakMegabytes() < 60);
}

/// The quarantine gives way before an allocation fails.
CASE(near_the_limit) {
  for (int Round = 0; Round < 3; ++Round) {
    for (int I = 0; I < 3000; ++I)
      free(malloc(100000));
    char *Block = malloc(Size << 20);
    assert(Block);
    Block[(Size << 20) - 1] = 1;
    assert(!malloc(Size << 20) && errno == ENOMEM);
    free(Block);
  }
}

CASE(many_large_blocks) {
  void **Blocks = malloc(Size * sizeof *Blocks);
  for (long I = 0; I < Size; ++I)
    assert((Blocks[I] = calloc(200000, 1)));
  for (int Start = 0; Start < 2; ++Start)
    for (long I = Start; I < Size; I += 2)
      free(Blocks[I]);
  free(Blocks);
}

CASE(sparse_giant) {
  char *Block = malloc(Size);
  // A kernel that does not overcommit refuses it under glibc too.
  for (long I = 0; Block && I < Size; I += Size / 100)
    Block[I] = 1;
  free(Block);
  assert(peakMegabytes() < 60);
}
