// The malloc family answers odd requests as glibc does.
// RUN: %deadbyte_cc -w -O0 %s -o %t && %run %t 2>&1 | count 0
// RUN: %deadbyte_cc -w -O2 -static %s -o %t && %run %t 2>&1 | count 0

// A program that never names malloc still gets ours.
// RUN: echo 'char *strdup(const char *); char *Kept;' \
// RUN:   'int main(int N) { return (Kept = strdup("a"))[N]; }' \
// RUN:   | %deadbyte_cc -x c - -Wl,--as-needed -o %t
// RUN: %run %t 2>&1 | count 0
// RUN: not %run %t past 2>&1 | grep 'deadbyte: overflow'
#define _GNU_SOURCE
#include <assert.h>
#include <errno.h>
#include <malloc.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static volatile size_t Huge = SIZE_MAX;

#define FAILS(Call) (errno = 0, assert(!(Call) && errno == ENOMEM))

static void isAligned(void *Block, size_t Alignment, size_t Size) {
  assert(Block && (uintptr_t)Block % Alignment == 0);
  assert(malloc_usable_size(Block) == Size);
  memset(Block, 1, Size);
  free(Block);
}

static void impossibleSizesFail(void) {
  for (size_t Less = 0; Less < 10000; Less += 15) {
    FAILS(malloc(Huge - Less));
    FAILS(memalign(4096, Huge - Less));
    FAILS(pvalloc(Huge - Less));
  }
  FAILS(malloc(Huge / 2 + 1));
  FAILS(calloc(Huge / 2 + 2, 2));
  FAILS(aligned_alloc(Huge / 2 + 1, 1));
  char *Block = strdup("kept");
  FAILS(realloc(Block, Huge));
  FAILS(reallocarray(Block, Huge / 2 + 2, 2));
  assert(!strcmp(Block, "kept"));
  free(Block);
}

static void emptyBlocksAreDistinct(void) {
  void *Blocks[] = {malloc(0), realloc(0, 0), calloc(0, 8)};
  assert(Blocks[0] != Blocks[1] && Blocks[1] != Blocks[2]);
  for (int I = 0; I < 3; ++I)
    isAligned(Blocks[I], 16, 0);
  errno = 0;
  assert(!realloc(malloc(1), 0) && !errno);
  assert(!malloc_usable_size(0));
}

static void alignmentsAreKept(void) {
  size_t Page = getpagesize();
  for (size_t Size = 1; Size < 3000000; Size = Size * 3 + 1) {
    isAligned(malloc(Size), 16, Size);
    for (size_t Alignment = 1; Alignment <= 1 << 21; Alignment *= 8)
      isAligned(aligned_alloc(Alignment, Size), Alignment, Size);
  }
  isAligned(memalign(24, 10), 32, 10);
  isAligned(memalign(0, 10), 16, 10);
  isAligned(valloc(1), Page, 1);
  isAligned(pvalloc(1), Page, Page);
  isAligned(realloc(memalign(256, 10), 20), 16, 20);
  void *Block = &Block;
  assert(posix_memalign(&Block, 4, 8) == EINVAL && Block == &Block);
  assert(posix_memalign(&Block, 24, 8) == EINVAL && Block == &Block);
  assert(posix_memalign(&Block, 64, Huge) == ENOMEM && Block == &Block);
  assert(posix_memalign(&Block, 64, 8) == 0);
  isAligned(Block, 64, 8);
}

static void errnoSurvives(void) {
  for (size_t Size = 1; Size < 100000000; Size *= 7) {
    errno = EDOM;
    free(realloc(calloc(1, Size), Size + 1));
    assert(errno == EDOM);
  }
}

static void reallocMovesAndFillsOnlyTheTail(void) {
  unsigned char *Block = memset(malloc(3), 7, 3);
  uintptr_t Old = (uintptr_t)Block;
  Block = realloc(Block, 4);
  assert((uintptr_t)Block != Old && Block[2] == 7 && Block[3] == 0xCD);
  // Copying the whole block at each of these steps would take minutes.
  for (size_t Size = 5; Size < 64 << 20; Size += Size < 20000 ? 1 : 2000) {
    Block = realloc(Block, Size);
    Block[Size - 1] = 1;
  }
  assert(Block[2] == 7 && Block[19000] == 1);
  free(Block);
}

static void sparseBlocksStaySparse(void) {
  size_t Size = (size_t)2 << 30;
  char *Block = malloc(Size);
  if (!Block)
    return;
  Block[Size - 1] = 1;
  static unsigned char Resident[(1 << 30) / 4096];
  int mincore(void *, size_t, unsigned char *);
  uintptr_t Middle = ((uintptr_t)Block + Size / 4) & -(uintptr_t)getpagesize();
  assert(mincore((void *)Middle, Size / 2, Resident) == 0);
  assert(!memchr(Resident, 1, sizeof(Resident)));
  free(Block);
}

static void theLibraryUsesTheSameHeap(void) {
  char *Line = malloc(1);
  size_t Size = 1;
  FILE *In = fmemopen("a longer line\n", 14, "r");
  assert(getline(&Line, &Size, In) == 14 && malloc_usable_size(Line) == Size);
  fclose(In);
  free(Line);
  // In a static link, these would bring glibc's allocator with them.
  mallopt(M_MMAP_THRESHOLD, 1);
  malloc_trim(0);
  mallinfo2();
}

int main(void) {
  impossibleSizesFail();
  emptyBlocksAreDistinct();
  alignmentsAreKept();
  errnoSurvives();
  reallocMovesAndFillsOnlyTheTail();
  sparseBlocksStaySparse();
  theLibraryUsesTheSameHeap();
}
