// An allocator with every role, and with the settings that take code of their own.
// RUN: %firmware %t -O2 %s -fplugin-arg-deadbyte-rules=%S/Inputs/roles.yaml
// RUN: %board 0 %t | count 0
// RUN: %board 23 %t size | grep 'mismatched-free: bin_put with size 11, of a block whose size is 12'
// RUN: %board 23 %t front | grep 'underflow: write of 1 byte, 1 byte before a 12-byte block of bin'
// RUN: %board 23 %t unkept | grep 'use-after-free: read of 1 byte, 8 bytes into a freed 12-byte'
// RUN: %board 23 %t across | grep 'use-after-free: read of 4 bytes, 2 bytes into a freed 12-byte'
// RUN: %board 23 %t spoiled | grep 'write-after-free: 1 byte overwritten, 9 bytes into'
// RUN: %board 23 %t resized | grep 'overflow: write of 1 byte, 0 bytes after a 30-byte'
// RUN: %board 23 %t child | %deadbyte report | grep 'freed by .* by reset'
// RUN: %board 23 %t jumped | grep 'use-after-free: read of 1 byte, 0 bytes into a freed 12-byte'
// RUN: %board 23 %t exit | %deadbyte report | FileCheck %s
// CHECK: 1 byte overwritten, 0 bytes after {{.*}} of bin
// CHECK: found at exit
#include "Inputs/cases.h"
#include <deadbyte.h>
#include <setjmp.h>

enum { Slots = 4, SlotBytes = 96 };
struct bin {
  _Alignas(32) char memory[Slots][SlotBytes];
  char taken[Slots];
};
static jmp_buf Escape;

void bin_open(struct bin *b, struct bin *up) { memset(b->taken, 0, Slots); }
void bin_clear(struct bin *b) { memset(b->taken, 0, Slots); }
void bin_close(struct bin *b) {}
void bin_adopt(struct bin *b, struct bin *up) {}
size_t bin_size(void *p) { return SlotBytes; }
void *bin_get(struct bin *b, size_t n, size_t a) {
  if (n > 1000)
    longjmp(Escape, 1);
  for (int I = 0; I < Slots && n <= SlotBytes; ++I)
    if (!b->taken[I]++)
      return b->memory[I];
  return NULL;
}
void bin_put(struct bin *b, void *p, size_t n) {
  b->taken[((char *)p - b->memory[0]) / SlotBytes] = 0;
}
void *bin_resize(struct bin *b, void *p, size_t old, size_t n) {
  return n <= SlotBytes ? p : NULL;
}
int bin_count(struct bin *b) {
  int Count = 0;
  for (int I = 0; I < Slots; ++I)
    Count += b->taken[I] != 0;
  return Count;
}

DEADBYTE_NO_CHECKS __attribute__((noinline)) static void spoil(char *Byte) {
  *Byte = 1;
}

static struct bin Parent, Child;

int main(int Argc, char **Argv) {
  choose(Argc, Argv);
  bin_open(&Parent, NULL);
  bin_open(&Child, NULL);
  bin_adopt(&Child, &Parent);

  char *Bytes = bin_get(&Parent, 12, 32);
  EXPECT((size_t)Bytes % 32 == 0 && bin_size(Bytes) == 12);
  Bytes[-bug("front")] = 1;
  Bytes[5] = 7;
  bin_put(&Parent, Bytes, 12 - bug("size"));
  EXPECT(Bytes[5] == 7);
  Sink = Bytes[7 + bug("unkept")];
  int Word;
  memcpy(&Word, Bytes + 4 - 2 * bug("across"), 4);
  Sink = Word;
  spoil(Bytes + 5 + 4 * bug("spoiled"));
  if (!setjmp(Escape))
    bin_get(&Parent, 2000, 8);
  Sink = Bytes[4 * !bug("jumped")];
  EXPECT(bin_count(&Parent) == 0);

  Bytes = bin_get(&Child, 10, 8);
  Bytes[0] = 3;
  Bytes = bin_resize(&Child, Bytes, 10, 30);
  EXPECT(Bytes[0] == 3);
  Bytes[29 + bug("resized")] = 1;
  bin_clear(&Parent);
  if (bug("child"))
    Sink = Bytes[0];
  bin_close(&Child);

  Bytes = bin_get(&Parent, 10, 8);
  spoil(Bytes + 9 + bug("exit"));
}
