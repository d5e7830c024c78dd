// picolibc's malloc: each bug is found, and the run with none is silent.
// RUN: %firmware %t -O2 %s
// RUN: %firmware %t.0 -O0 %s
// RUN: %board 0 %t | count 0
// RUN: %board 0 %t.0 | count 0

// RUN: %board 23 %t stale > %t.log
// RUN: FileCheck %s --check-prefix=RAW < %t.log
// RUN: %deadbyte report %t.log %t | FileCheck %s --check-prefix=STALE
// RUN: %board 23 %t.0 stale > %t.log
// RUN: %deadbyte report %t.log %t.0 | FileCheck %s --check-prefix=STALE
// RAW: {{^}}deadbyte: use-after-free: read of 4 bytes, 8 bytes into a freed 24-byte block
// RAW-NEXT: {{^}}{"deadbyte":1,

// RUN: %board 23 %t over | grep 'overflow: write of 1 byte, 0 bytes after a 13-byte'
// RUN: %board 23 %t under | grep 'underflow: read of 1 byte, 1 byte before a 13-byte'
// RUN: %board 23 %t copy | grep 'overflow: write of 14 bytes by strcpy'
// RUN: %board 23 %t pad | grep 'overflow: 1 byte overwritten, 2 bytes after'
// RUN: %board 23 %t poison | grep 'write-after-free: 1 byte overwritten, 3 bytes into'
// RUN: %board 23 %t twice | grep 'double-free: free of a 13-byte block'
// RUN: %board 23 %t inside | grep 'invalid-free: free of a pointer 4 bytes into'
// RUN: %board 23 %t static | grep 'invalid-free: free of 0x.* not in the heap'
// RUN: %board 23 %t fresh | grep 'uninitialized-pointer: read through'
// RUN: %board 23 %t moved | grep 'use-after-free: read of 1 byte'
// RUN: %board 23 %t aligned | grep 'overflow: write of 1 byte, 0 bytes after a 10-byte'
// RUN: %board 23 %t strdup > %t.log
// RUN: %deadbyte report %t.log %t | FileCheck %s --check-prefix=STRDUP

// Other cores. A Cortex-M3 runs the code of a Cortex-M0.
// RUN: env TRIPLE=thumbv6m-none-eabi CORE=-mcpu=cortex-m0 %firmware %t.m0 -Os %s
// RUN: %board 0 %t.m0 | count 0
// RUN: %board 23 %t.m0 stale > %t.log
// RUN: %deadbyte report %t.log %t.m0 | FileCheck %s --check-prefix=STALE
// RUN: env TRIPLE=thumbv7em-none-eabihf CORE='-mcpu=cortex-m4 -mfloat-abi=hard' \
// RUN:   %firmware %t.m4 -Os %s
// RUN: env MACHINE=mps2-an386 %board 0 %t.m4 | count 0
// RUN: env MACHINE=mps2-an386 %board 23 %t.m4 stale > %t.log
// RUN: %deadbyte report %t.log %t.m4 | FileCheck %s --check-prefix=STALE
#include "Inputs/cases.h"
#include <deadbyte.h>
#include <malloc.h>
#include <stdint.h>

DEADBYTE_NO_CHECKS static int peek(volatile unsigned char *At) { return *At; }
DEADBYTE_NO_CHECKS static void poke(volatile char *At) { *At = 1; }

static __attribute__((noinline)) void stale(void) {
  // STALE: deadbyte: use-after-free
  // STALE: stale {{.*}}heap.c:[[@LINE+8]]
  // STALE: main {{.*}}heap.c:
  // STALE: freed by {{.*}}heap.c:[[@LINE+4]]
  // STALE: allocated by {{.*}}heap.c:[[@LINE+1]] {{.*}}block #1,
  int *Words = malloc(24);
  Words[2] = 7;
  free(Words);
  if (bug("stale"))
    Sink = Words[2];
}

static void bounds(void) {
  char *Bytes = malloc(13);
  Bytes[12 + bug("over")] = 1;
  Sink = Bytes[0 - bug("under")];
  strcpy(Bytes, bug("copy") ? "thirteen long" : "twelve bytes");
  poke(Bytes + (bug("pad") ? 15 : 12));
  free(Bytes + 4 * bug("inside"));
  if (bug("twice"))
    free(Bytes);
  if (bug("poison"))
    poke(Bytes + 3);
  free(bug("static") ? (void *)&Sink : NULL);
}

static void fills(void) {
  unsigned char *Bytes = malloc(4);
  EXPECT(peek(Bytes) == 0xCD && peek(Bytes + 4) == 0xFD);
  if (bug("fresh"))
    Sink = **(int **)Bytes;
  free(Bytes);
  EXPECT(peek(Bytes) == 0xDD);
}

static void family(void) {
  char *Old = calloc(3, 5);
  EXPECT(!Old[14] && malloc_usable_size(Old) == 15);
  Old[1] = 9;
  char *New = realloc(Old, 40);
  Sink = bug("moved") ? Old[1] : New[1];
  EXPECT(Sink == 9 && !realloc(New, 0));
  EXPECT(!calloc(Sink << 20, 1 << 20) && !malloc(-Sink));
  free(malloc(0));

  void *Aligned = NULL;
  EXPECT(!posix_memalign(&Aligned, 256, 10) && (uintptr_t)Aligned % 256 == 0);
  ((char *)Aligned)[9 + bug("aligned")] = 1;
  free(Aligned);
  free(aligned_alloc(64, 64));
}

/// The C library allocates, resizes and frees these itself.
static void library(void) {
  // STRDUP: deadbyte: overflow: read of 1 byte, 0 bytes after a 4-byte block
  // STRDUP: allocated by {{.*}}heap.c:[[@LINE+1]]
  char *Copy = strdup("abc");
  Sink = Copy[3 + bug("strdup")];
  free(Copy);
  EXPECT(!setenv("A", "1", 1) && !setenv("B", "2", 1));
  EXPECT(*getenv("A") == '1');
  fclose(fmemopen(NULL, 32, "w+"));
}

/// Neither the quarantine nor the records may keep memory from the program.
static void exhaust(void) {
  void **Latest = NULL;
  int Count = 0;
  for (void **Next; (Next = malloc(24)); Latest = Next, ++Count)
    *Next = Latest;
  EXPECT(Count > 1300);
  for (void **Next; Latest; Latest = Next) {
    Next = *Latest;
    free(Latest);
  }
  void *Large = malloc(110 * 1024);
  EXPECT(Large);
  free(Large);
}

/// Seeded: blocks of all sizes come and go, and each keeps its bytes.
static void churn(void) {
  static struct {
    unsigned char *Bytes;
    size_t Size;
  } Slots[97];
  for (unsigned Step = 0, Seed = 1; Step < 4000; ++Step) {
    Seed = Seed * 1103515245 + 12345;
    unsigned I = (Seed >> 8) % 97;
    if (Slots[I].Size)
      EXPECT(Slots[I].Bytes[0] == I && Slots[I].Bytes[Slots[I].Size - 1] == I);
    Slots[I].Size = (Seed >> 20) % 300;
    Slots[I].Bytes = realloc(Slots[I].Bytes, Slots[I].Size);
    memset(Slots[I].Bytes, I, Slots[I].Size);
  }
}

int main(int Argc, char **Argv) {
  choose(Argc, Argv);
  stale();
  bounds();
  fills();
  family();
  library();
  exhaust();
  churn();
}
