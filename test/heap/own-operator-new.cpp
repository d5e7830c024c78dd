// A program that replaces only plain new and delete, in another file, has them
// called by every form. Their blocks are still checked.
// RUN: %deadbyte_cxx -O2 -DOWN -c %s -o %t.o
// RUN: %deadbyte_cxx -O2 %s %t.o -o %t
// RUN: %run %t 2>&1 | count 0
// RUN: not %run %t bug 2>&1 | FileCheck %s
// CHECK: deadbyte: use-after-free
#include <cstdlib>
#include <new>

#ifdef OWN
int Calls;
void *operator new(size_t Size) { return ++Calls, malloc(Size); }
void operator delete(void *Block) noexcept { ++Calls, free(Block); }
#else
extern int Calls;
int main(int Argc, char **) {
  int Before = Calls;
  delete[] new char[5];
  delete new (std::nothrow) long;
  int *Block = new int(0);
  delete Block;
  return Argc > 1 ? *Block : Calls != Before + 6;
}
#endif
