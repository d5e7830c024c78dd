// A function with a rule appears once in a stack, though a call from another
// file goes through the plugin's stand-in for it.
//
// RUN: %clang -g -O0 -DLIBRARY -c %s -o %t.prebuilt.o
// RUN: %deadbyte_cc -O0 -DLIBRARY -c %s -o %t.checked.o
// RUN: %deadbyte_cc -O0 %s %t.prebuilt.o -o %t
// RUN: not %run %t 2>&1 | FileCheck %s
// RUN: %deadbyte_cc -O2 %s %t.prebuilt.o -o %t
// RUN: not %run %t 2>&1 | FileCheck %s
// RUN: %deadbyte_cc -O0 %s %t.checked.o -o %t
// RUN: not %run %t 2>&1 | FileCheck %s
// RUN: %run %t correct 2>&1 | count 0
#include <stdlib.h>
#ifdef __DEADBYTE__
#include <deadbyte.h>
#endif

struct Object {
  int Count;
};

#ifdef __DEADBYTE__
DEADBYTE_RELEASE(object, object = Item, count = Count)
#endif
void drop(struct Object *Item);

#ifdef LIBRARY
void drop(struct Object *Item) {
  if (--Item->Count == 0)
    free(Item);
}
#else
int main(int Argc, char **Argv) {
  struct Object *Item = malloc(sizeof(*Item));
  Item->Count = 1;
  // CHECK: freed by drop thunks.c:30 < main thunks.c:[[@LINE+1]]{{$}}
  drop(Item);
  return Argc > 1 ? 0 : Item->Count;
}
#endif
