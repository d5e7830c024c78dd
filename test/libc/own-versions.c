// A checked call still reaches the function that it would have: the linker's
// --wrap, or the program's own in another file.
// RUN: %deadbyte_cc -fno-builtin -DOTHER -c %s -o %t.o
// RUN: %deadbyte_cc -fno-builtin %s %t.o -Wl,--wrap=read,--wrap=dprintf -o %t
// RUN: %run %t 2>&1 | count 0
// RUN: not %run %t short 2>&1 | grep 'deadbyte: overflow: write of 4 bytes by read'
#include <stdlib.h>

long read(int Descriptor, void *To, size_t Size);
int dprintf(int Descriptor, const char *Format, ...);
char *strchr(const char *Text, int Wanted);
/// Not the C library's, and so not held to its rules.
int getline(char *Line, int Limit);

#ifdef OTHER
long __wrap_read(int Descriptor, void *To, size_t Size) { return 4; }
int __wrap_dprintf(int Descriptor, const char *Format, ...) { return 42; }
char *strchr(const char *Text, int Wanted) { return (char *)Text; }
int getline(char *Line, int Limit) { return Limit; }
#else
int main(int Argc, char **Argv) {
  char *Block = calloc(1, Argc > 1 ? 3 : 4);
  int Right = read(-1, Block, 4) == 4 && dprintf(-1, "%s", Block) == 42 &&
              strchr(Block, 'x') == Block && getline(Block, 99) == 99;
  free(Block);
  return !Right;
}
#endif
