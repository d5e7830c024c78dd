// With no argument, runs the generated cases and prints the bad runs that were
// not reported. With "recheck", reads such a list and fails if any is reported.
// A good run is made in this process, so that a false report ends it.
#include "cases.h"
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

u8 Flags[4096], Scratch[4096];
u64 Sum;

struct Run {
  int Case, Size, N, Freed;
};

static char *Block;
static long Size;
static int IsFreed, IsBad;

long stop(long N) { return N; }
void modelFree(void) { IsFreed = 1; }
void freeBlock(void) {
  if (!IsFreed)
    free(Block);
  IsFreed = 1;
}
void touch(const volatile void *Address, long Bytes) {
  long Offset = (char *)Address - Block;
  IsBad |= Bytes && (IsFreed || Offset < 0 || Offset + Bytes > Size);
}

static int isBad(struct Run R) {
  Block = (char *)0x100000, Size = R.Size, IsFreed = R.Freed, IsBad = 0;
  Cases[R.Case].Model(Block, R.N);
  return IsBad;
}

static void run(struct Run R) {
  // Live neighbours, full of what looks like poison.
  char *volatile Before = memset(malloc(R.Size), 0xDD, R.Size);
  Block = memset(malloc(R.Size), R.N % 2 ? 0xFD : 3, R.Size);
  char *volatile After = memset(malloc(R.Size), 0xFD, R.Size);
  IsFreed = 0;
  if (R.Freed)
    freeBlock();
  Cases[R.Case].Real(Block, R.N);
  // Only the access itself may report, and not the pads that it spoiled.
  if (IsBad)
    syscall(SYS_exit_group, 0);
  freeBlock();
  free(Before);
  free(After);
}

static int isReported(struct Run R) {
  fflush(stdout);
  if (!fork()) {
    close(2);
    IsBad = 1;
    run(R);
  }
  int Status;
  wait(&Status);
  return Status != 0;
}

static int recheck(void) {
  int Worse = 0;
  for (struct Run R; scanf("%d %d %d %d", &R.Case, &R.Size, &R.N, &R.Freed) == 4;)
    if (isReported(R) && ++Worse)
      fprintf(stderr, "missed: size %d, n %d, freed %d: %s\n", R.Size, R.N,
              R.Freed, Cases[R.Case].Text);
  if (!isReported((struct Run){0, 8, 8, 0}))
    return fputs("the other checker is not checking\n", stderr), 1;
  return Worse != 0;
}

int main(int Argc, char **Argv) {
  for (int I = 0; I < sizeof Flags; ++I)
    Flags[I] = I;
  if (Argc > 1)
    return recheck();
  static const int Sizes[] = {0,  1,  5,  8,   13,  16,  24,  31,  40,  48,
                              49, 63, 72, 100, 129, 250, 333, 450, 800, 3000};
  int Good = 0, Bad = 0, Found = 0;
  int Share = getenv("MORE") ? 1 : 16;
  srand(1);
  for (int Case = 0; Cases[Case].Real; ++Case) {
    for (int S = 0; S < sizeof Sizes / sizeof *Sizes; ++S) {
      // Every good run is made. Of the bad ones, which each need a process,
      // those next to a good one are the likeliest to be chosen.
      for (int N = -20; N < 120; ++N) {
        struct Run R = {Case, Sizes[S], N, 0};
        int Odds = 60 * Share;
        if (!isBad(R))
          run(R), ++Good, R.Freed = 1;
        else if (!isBad((struct Run){Case, R.Size, N - 1}) ||
                 !isBad((struct Run){Case, R.Size, N + 1}))
          Odds = Share;
        if (rand() % Odds || !isBad(R))
          continue;
        ++Bad;
        if (isReported(R))
          ++Found;
        else
          printf("%d %d %d %d\n", R.Case, R.Size, R.N, R.Freed);
      }
    }
  }
  fprintf(stderr, "%d good runs, %d bad runs, %d reported\n", Good, Bad, Found);
  return Found < 1000;
}
