// Plain objects, several instrumented libraries and two installed copies of the
// runtime make one program with one heap, which reports a fault once.
// REQUIRES: native
// RUN: rm -rf %t && mkdir -p %t/copy
// RUN: cp %build/lib/deadbyte/libdeadbyte.so %t/copy
// RUN: %deadbyte_cc -shared -fPIC %S/Inputs/library.c -o %t/first.so
// RUN: %deadbyte_cc -DSECOND -c -fPIC %s -o %t/second.o
// RUN: %clang -shared %t/second.o %t/copy/libdeadbyte.so -o %t/second.so
// RUN: %clang -DPLAIN -c %s -o %t/plain.o
// RUN: %deadbyte_cc %s %t/plain.o %t/first.so %t/second.so -o %t/program
// RUN: %t/program 2>&1 | count 0
// RUN: not %t/program past 2>&1 | FileCheck %s --check-prefix=PAST
// RUN: not %t/program leak 2>&1 | grep -c '^deadbyte: leak' | grep -x 1
// PAST: deadbyte: overflow: read of 1 byte, 0 bytes after a 5-byte block
// PAST: allocated by{{.*}}make
#include <stdlib.h>

char *make(size_t Size);
int readAt(char *Block, int Index);
void plainFree(char *Block);

#ifdef SECOND
int readAt(char *Block, int Index) { return Block[Index]; }
#elif defined(PLAIN)
void plainFree(char *Block) { free(Block); }
#else
int main(int Argc, char **Argv) {
  char Mode = Argc > 1 ? *Argv[1] : 0;
  for (int I = 0; I < 10; ++I) {
    char *Block = make(5);
    if (readAt(Block, Mode == 'p' ? 5 : 4) != 'x')
      return 1;
    if (Mode != 'l')
      plainFree(Block);
  }
}
#endif
