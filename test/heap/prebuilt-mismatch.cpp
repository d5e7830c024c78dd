// A prebuilt library that frees what came from new can be excused by its name.
// The program's own mismatches are still reported.
// RUN: rm -rf %t && mkdir %t
// RUN: %clangxx -shared -fPIC -DLIBRARY %s -o %t/libvendor.so
// RUN: %deadbyte_cxx -w -O2 %s -o %t/app %t/libvendor.so
// RUN: not %run %t/app 2>&1 | FileCheck %s
// RUN: env DEADBYTE_OPTIONS=allow_mismatch_in=libother,libvendor %run %t/app 2>&1 | count 0
// RUN: env DEADBYTE_OPTIONS=allow_mismatch_in=libother not %run %t/app 2>&1 | FileCheck %s
// RUN: env DEADBYTE_OPTIONS=allow_mismatch_in=libvendor not %run %t/app own 2>&1 | FileCheck %s
// CHECK: deadbyte: mismatched-free: free of a 4-byte block that came from new
#include <cstdlib>
#include <cstring>

#ifdef LIBRARY
void dispose(int *Block) { free(Block); }
#else
void dispose(int *Block);

int main(int Argc, char **, char **Environment) {
  // A daemon writes its title here, which must not change the options.
  for (char **Each = Environment; *Each; ++Each)
    memset(*Each, 'x', strlen(*Each));
  dispose(new int);
  if (Argc > 1)
    free(new int);
}
#endif
