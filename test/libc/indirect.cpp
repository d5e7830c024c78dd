// Calls that the plugin never sees are checked too, and name the user's line:
// those through a pointer, and those that the C++ library makes. So are the
// pointers that the C library keeps from an earlier call.
// REQUIRES: native
// RUN: %deadbyte_cxx %s -o %t
// RUN: %t 2>&1 | count 0
// RUN: not %t pointer 2>&1 | FileCheck %s --check-prefix=POINTER
// RUN: not %t variadic 2>&1 | FileCheck %s --check-prefix=VARIADIC
// RUN: not %t append 2>&1 | FileCheck %s --check-prefix=APPEND
// RUN: not %t scan 2>&1 | FileCheck %s --check-prefix=SCAN
// RUN: not %t token 2>&1 | FileCheck %s --check-prefix=TOKEN
// RUN: not %t closed 2>&1 | FileCheck %s --check-prefix=CLOSED

// Without access checks, freed memory can be read by any means.
// RUN: %deadbyte_cxx -fplugin-arg-deadbyte-checks=heap %s -o %t
// RUN: %t append 2>&1 | count 0
#include <cstdio>
#include <cstring>
#include <string>

int main(int Argc, char **Argv) {
  std::string Bug = Argc > 1 ? Argv[1] : "";
  char *Block = strcpy(new char[4], "abc");
  char Out[8];

  // POINTER: deadbyte: overflow: write of 5 bytes by strcpy
  // POINTER: indirect.cpp:[[@LINE+2]]
  char *(*volatile Copy)(char *, const char *) = strcpy;
  Copy(Block, Bug == "pointer" ? "abcd" : "abc");

  // VARIADIC: deadbyte: overflow: write of 5 bytes by snprintf
  // VARIADIC: indirect.cpp:[[@LINE+2]]
  int (*volatile Print)(char *, size_t, const char *, ...) = snprintf;
  Print(Block, 8, "%.*f", Bug == "variadic" ? 2 : 1, 1.0);

  // APPEND: deadbyte: overflow: read of 5 bytes by memcpy
  // APPEND: indirect.cpp:[[@LINE+1]]
  std::string().append(Block, Bug == "append" ? 5 : 4);

  // With a destructor to run, this call is an invoke.
  // SCAN: deadbyte: overflow: write of 5 bytes by fscanf
  // SCAN: indirect.cpp:[[@LINE+2]]
  FILE *In = fmemopen(strcpy(Out, "abcd"), Bug == "scan" ? 4 : 3, "r");
  int Count = fscanf(In, "%s", Block);
  fclose(In);

  // CLOSED: deadbyte: use-after-free: read of 1 byte by fgetc
  // CLOSED: indirect.cpp:[[@LINE+2]]
  if (Bug == "closed")
    fgetc(In);

  // TOKEN: deadbyte: use-after-free: read of 1 byte by strtok
  // TOKEN: indirect.cpp:[[@LINE+4]]
  strtok(Block, "b");
  delete[] Block;
  if (Bug == "token")
    strtok(nullptr, "b");
  return Count != 1;
}
