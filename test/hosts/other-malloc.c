// A program whose malloc is not ours is told so, and still runs.
// REQUIRES: native, libjemalloc2
// RUN: %deadbyte_cc %s -o %t
// RUN: %t 2>&1 | count 0
// RUN: env LD_PRELOAD=libjemalloc.so.2 %t 2>&1 | FileCheck %s --check-prefix=JEMALLOC
// JEMALLOC: deadbyte: warning: malloc comes from {{.*}}libjemalloc.so.2, so overflows and leaks go unchecked
// JEMALLOC-NEXT: Take that library out of LD_PRELOAD and the link
// RUN: not env LD_PRELOAD=libjemalloc.so.2 %t stale 2>&1 | grep 'deadbyte: use-after-free'

// Linked behind the runtime, it does not get the name.
// RUN: %deadbyte_cc %s -Wl,--no-as-needed -l:libjemalloc.so.2 -o %t
// RUN: %t 2>&1 | count 0
// RUN: not %t past 2>&1 | grep 'deadbyte: overflow'

// RUN: %deadbyte_cc -c %s -o %t.o
// RUN: %clang %t.o -lc %build/lib/deadbyte/libdeadbyte.so -o %t
// RUN: %t 2>&1 | grep "Link with deadbyte's arguments ahead of -lc"

// RUN: %deadbyte_cc -DOWN %s -o %t
// RUN: %t 2>&1 | FileCheck %s --check-prefix=OWN
// RUN: %deadbyte_cc -DOWN -static %s -o %t
// RUN: %t 2>&1 | FileCheck %s --check-prefix=OWN
// OWN: deadbyte: warning: the program defines its own malloc
// OWN-NEXT: Build without it

// A malloc that only wraps the usual one loses nothing.
// RUN: %deadbyte_cc -DWRAPS %s -o %t
// RUN: %t 2>&1 | count 0
// RUN: not %t past 2>&1 | grep 'deadbyte: overflow'
#include <stdlib.h>
#include <string.h>

#ifdef OWN
static _Alignas(16) char Arena[1 << 20];
static size_t Used;
void *malloc(size_t Size) {
  void *Block = Arena + Used;
  Used += (Size + 31) & -16;
  return Block;
}
void free(void *Block) {}
void *calloc(size_t Count, size_t Size) { return malloc(Count * Size); }
void *realloc(void *Old, size_t Size) {
  return Old ? memmove(malloc(Size), Old, Size) : malloc(Size);
}
#elif defined(WRAPS)
void *__libc_malloc(size_t);
void *malloc(size_t Size) { return __libc_malloc(Size); }
#endif

int main(int Argc, char **Argv) {
  char *Block = reallocarray(strdup("abc"), 2, 4);
  if (Argc > 1 && *Argv[1] == 'p')
    Block[8] = 0;
  int Wrong = Block[2] != 'c';
  free(Block);
  return Argc > 1 ? Block[0] : Wrong;
}
