// Neither fresh bytes nor data that looks like a fill is an error, and what the
// compiler knows about a block's size survives.
// RUN: %deadbyte_cc -O0 %s -o %t.0
// RUN: %deadbyte_cc -O2 -D_FORTIFY_SOURCE=3 %s -o %t.2
// RUN: %deadbyte_cc -O2 -ffreestanding %s -o %t.free
// RUN: %python %S/../heap/Inputs/each_case.py %s %run %t.0
// RUN: %python %S/../heap/Inputs/each_case.py %s %run %t.2
// RUN: %python %S/../heap/Inputs/each_case.py %s %run %t.free
// RUN: %run %t.2 size_is_known 0 control
// RUN: %run %t.2 fortified_local 8 control
// RUN: not --crash %run %t.2 fortified_local 9 bug 2>&1 | grep 'buffer overflow detected'
#include "../heap/Inputs/cases.h"
#include <assert.h>
#include <unistd.h>

struct Flags { unsigned Low : 3, High : 5; };
struct Holed { char Tag; int Value; };
static volatile long Sink;
__attribute__((noinline)) long byValue(struct Holed Each) { return Each.Tag + Each.Value; }

// CLEAN: fresh_bytes_are_loaded 0
CASE(fresh_bytes_are_loaded) {
  struct Flags *volatile Bits = malloc(sizeof *Bits);
  Bits->Low = 1;
  struct Holed *volatile Pair = malloc(2 * sizeof *Pair);
  Pair->Tag = Pair->Value = Bits->Low;
  Pair[1] = Pair[0];
  assert(byValue(Pair[1]) == 2);
  free(Bits);
  free(Pair);
}

#define READ_AS(Type)                                                          \
  for (long I = 0; I < Size / sizeof(Type); ++I)                               \
    Sink += ((Type *)Block)[I];
// The kernel writes these, so no check has seen them arrive.
// CASE: every_byte_value 4096
// every_byte_value: deadbyte: use-after-free: read
CASE(every_byte_value) {
  static unsigned char Values[4096];
  for (long I = 0; I < Size; ++I)
    Values[I] = I / 16;
  int Ends[2];
  void *volatile Block = malloc(Size);
  assert(!pipe(Ends) && write(Ends[1], Values, Size) == Size && read(Ends[0], Block, Size) == Size);
  if (Bug)
    free(Block);
  READ_AS(char) READ_AS(short) READ_AS(int) READ_AS(long) READ_AS(__int128)
  free(Block);
}

// CASE: called_through_pointers 8
// called_through_pointers: deadbyte: double-free
CASE(called_through_pointers) {
  void *(*volatile Take)(size_t) = malloc;
  void (*volatile Give)(void *) = free;
  void *Block = Take(Size);
  Give(Block);
  if (Bug)
    Give(Block);
}

CASE(size_is_known) {
  char *Block = malloc(10 + Size);
  assert(__builtin_dynamic_object_size(Block, 0) == 10);
  free(Block);
}

CASE(fortified_local) {
  char Local[8];
  memcpy(Local, "123456789", Size);
  Sink = write(1, Local, 1);
}
