// Files that hook the same functions share one copy of each rule.
// RUN: %deadbyte_cc --target=thumbv7m-none-eabi -fshort-enums -O2 -DOTHER -c %s -o %t.other.o
// RUN: env OBJECT=%t.other.o %firmware %t -O2 %s
// RUN: llvm-nm %t.o %t.other.o | grep __deadbyte_ref_rule | count 4
// RUN: llvm-nm %t | grep __deadbyte_ref_rule | count 2
// RUN: %board 0 %t | count 0
// RUN: %board 23 %t extra | grep 'release-after-free: release of a freed object (obj)'
#include <deadbyte.h>
#include <stdlib.h>

struct obj {
  int rc;
};

DEADBYTE_RETAIN(obj, object = o, count = rc)
static void hold(struct obj *o) { ++o->rc; }
DEADBYTE_RELEASE(obj, object = o, count = rc)
static void drop(struct obj *o) {
  if (!--o->rc)
    free(o);
}

void look(struct obj *Seen, int Drops);

#ifdef OTHER
void look(struct obj *Seen, int Drops) {
  hold(Seen);
  while (Drops--)
    drop(Seen);
}
#else
#include "Inputs/cases.h"

int main(int Argc, char **Argv) {
  choose(Argc, Argv);
  struct obj *Made = malloc(sizeof *Made);
  Made->rc = 1;
  hold(Made);
  look(Made, 2 + bug("extra"));
  drop(Made);
}
#endif
