// Counted objects are followed in a plain host, which may free them unseen.
// RUN: %deadbyte_cc -DLIBRARY -shared -fPIC %s -o %t.so
// RUN: %clang %s %t.so -o %t
// RUN: %run %t 2>&1 | count 0
// RUN: not %run %t again 2>&1 | FileCheck %s
// CHECK: deadbyte: release-after-free
// CHECK: suspect: {{.*}}references.c:
#include <stdlib.h>

struct Object {
  int Count;
};
struct Object *create(void);
void use(struct Object *Used, int Again);

#ifdef LIBRARY
#include <deadbyte.h>

DEADBYTE_RETAIN(object, object = Held, count = Count)
static void hold(struct Object *Held) { ++Held->Count; }
DEADBYTE_RELEASE(object, object = Held, count = Count)
static void drop(struct Object *Held) {
  if (!--Held->Count)
    free(Held);
}

struct Object *create(void) {
  struct Object *Made = malloc(sizeof(*Made));
  Made->Count = 1;
  hold(Made);
  drop(Made);
  return Made;
}

void use(struct Object *Used, int Again) {
  free(create());
  drop(Used);
  if (Again)
    drop(Used);
}
#else
int main(int Argc, char **Argv) {
  for (int I = 0; I < 100; ++I) {
    free(create());
    struct Object *Own = malloc(sizeof(*Own));
    Own->Count = 1;
    use(Own, 0);
    use(create(), Argc > 1);
  }
}
#endif
