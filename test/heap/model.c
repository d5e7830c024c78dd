// Random allocations, frees and accesses against a model. A good access is made
// here, where a report would end the test. A bad one is made in a child, which
// must report it.
// RUN: %deadbyte_cc -O2 %s -o %t
// RUN: env DEADBYTE_OPTIONS=symbolize=0 %run %t 1 2>&1 | count 0
// RUN: env DEADBYTE_OPTIONS=symbolize=0:quarantine_mb=8 %run %t 2 2>&1 | count 0
#include <assert.h>
#include <deadbyte.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { Slots = 2000, Steps = 60000 };

static struct Block {
  unsigned char *At;
  size_t Size;
  unsigned char Fill;
} Live[Slots], LastFreed;
static unsigned long Sink;

static size_t anySize(void) {
  int Bits = rand() % 400 ? rand() % 13 : 13 + rand() % 10;
  return rand() % (1 << Bits);
}

static void touch(unsigned char *At, int Width, int Fill) {
  unsigned long Word[2];
  memset(Word, Fill, sizeof Word);
#define WIDTH(N)                                                               \
  case N:                                                                      \
    Fill < 0 ? memcpy(Word, At, N) : memcpy(At, Word, N);                      \
    break;
  switch (Width) { WIDTH(1) WIDTH(2) WIDTH(4) WIDTH(8) WIDTH(16) }
  Sink += Word[0] + Word[1];
}

static void expectReport(unsigned char *At, int Width, int Fill) {
  if (!fork()) {
    close(2);
    touch(At, Width, Fill);
    syscall(SYS_exit_group, 0);
  }
  int Status;
  wait(&Status);
  assert(WIFEXITED(Status) && WEXITSTATUS(Status) == 23);
}

static void expectBytes(const unsigned char *At, size_t Size, int Fill) {
  for (size_t I = 0; I < Size; I += 1 + I / 8)
    assert(At[I] == Fill);
}

static void allocate(struct Block *B) {
  size_t Size = anySize();
  size_t Alignment = 16;
  if (B->At) {
    LastFreed = *B;
    B->At = realloc(B->At, ++Size);
    expectBytes(B->At, Size < B->Size ? Size : B->Size, B->Fill);
  } else if (rand() % 4 == 0) {
    expectBytes(B->At = calloc(Size, 1), Size, 0);
  } else {
    B->At = rand() % 8 ? malloc(Size) : memalign(Alignment <<= rand() % 14, Size);
    expectBytes(B->At, Size < 1024 ? Size : 1024, 0xCD);
  }
  assert((size_t)B->At % Alignment == 0 && malloc_usable_size(B->At) == Size);
  B->Size = Size;
  B->Fill = "\xDD\xFD\xCD\x01"[rand() % 4];
  memset(B->At, B->Fill, Size);
}

int main(int Argc, char **Argv) {
  srand(atoi(Argv[1]));
  for (int Step = 0; Step < Steps; ++Step) {
    struct Block *B = &Live[rand() % Slots];
    int Width = 1 << rand() % 5;
    int Fill = rand() % 2 ? B->Fill : -1;
    int Choice = rand() % 1000;
    if (!B->At || Choice < 100) {
      allocate(B);
    } else if (Choice < 500) {
      expectBytes(B->At, B->Size, B->Fill);
      free(B->At);
      LastFreed = *B;
      B->At = NULL;
    } else if (Choice < 502) {
      expectReport(B->At + B->Size - Width + 1 + rand() % 16, Width, Fill);
    } else if (Choice < 504) {
      expectReport(B->At - 1 - rand() % 16, Width, Fill);
    } else if (Choice < 506 && LastFreed.At) {
      expectReport(LastFreed.At + rand() % (LastFreed.Size + 1), Width, Fill);
    } else if (B->Size >= Width) {
      touch(B->At + rand() % (B->Size - Width + 1), Width, Fill);
    }
  }
  return deadbyte_verify_heap();
}
