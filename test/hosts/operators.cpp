// Objects cross between a C++ library and its host, whichever is instrumented.
// REQUIRES: native
// RUN: %deadbyte_cxx -DLIBRARY -shared -fPIC %s -o %t.checked.so
// RUN: %clangxx -DLIBRARY -shared -fPIC %s -o %t.plain.so
// RUN: %deadbyte_cxx %s -o %t.checked
// RUN: %clangxx %s -o %t.plain
// RUN: %clangxx -DOWN_NEW %s -o %t.own

// RUN: %t.plain %t.checked.so local 2>&1 | count 0
// RUN: %t.plain %t.checked.so deep 2>&1 | count 0
// RUN: %t.own %t.checked.so local 2>&1 | count 0
// RUN: %t.checked %t.plain.so deep 2>&1 | count 0
// RUN: %t.checked %t.checked.so deep 2>&1 | count 0
// RUN: not %t.plain %t.checked.so local stale 2>&1 | FileCheck %s
// RUN: not %t.plain %t.checked.so deep stale 2>&1 | FileCheck %s
#include <dlfcn.h>
#include <stdlib.h>

#ifdef LIBRARY
extern "C" int *exchange(int *Given, bool Stale) {
  delete[] new long[3];
  delete Given;
  // CHECK: deadbyte: use-after-free: read of 4 bytes, 0 bytes into a freed
  // CHECK: operators.cpp:[[@LINE+1]]
  return new int(Stale ? *Given : 7);
}
#else
#ifdef OWN_NEW
alignas(16) static char Arena[1 << 17];
static size_t Used;
void *operator new(size_t Size) { return Arena + (Used += Size + 16) - Size; }
void operator delete(void *) noexcept {}
#endif

int main(int Argc, char **Argv) {
  void *Library =
      dlopen(Argv[1], RTLD_NOW | (*Argv[2] == 'd' ? RTLD_DEEPBIND : 0));
  auto *Exchange = (int *(*)(int *, bool))dlsym(Library, "exchange");
  int *Result = Exchange(new int(1), Argc > 3);
  bool Wrong = *Result != 7;
  delete Result;
  return Wrong;
}
#endif
