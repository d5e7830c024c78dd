// Macros are paired by the address at which each keeps its reference, so a call
// that stores its argument and pops it does not look balanced.
// RUN: %deadbyte_cc -O0 %s -o %t.0
// RUN: not %run %t.0 bug 2>&1 | FileCheck %s
// RUN: %run %t.0 2>&1 | count 0
// RUN: %deadbyte_cc -O2 %s -o %t.2
// RUN: not %run %t.2 bug 2>&1 | FileCheck %s
// RUN: %run %t.2 2>&1 | count 0
#include <deadbyte.h>
#include <stdlib.h>

struct Object {
  DEADBYTE_WATCH(object) int Count;
};
struct Value {
  long Tag;
  struct Object *Is;
};
#define HOLD(Kept) do { struct Value *At = (Kept); ++At->Is->Count; } while (0)
#define EMPTY(Kept) do { struct Value Old = *(Kept); (Kept)->Is = NULL; \
  if (!--Old.Is->Count) free(Old.Is); } while (0)

static struct Value Stack[8], *Top = Stack, *Fields;

static void pushNew(void) {
  struct Value *Slot = Top++;
  Slot->Is = calloc(1, sizeof(struct Object));
  Slot->Is->Count = 1;
}
static void duplicate(void) {
  struct Value *Slot = Top++, *From = Stack;
  *Slot = *From;
  HOLD(From);
}
static void pop(void) {
  struct Value *Slot = --Top;
  EMPTY(Slot);
}
static void setField(int Index) {
  struct Value *Field = &Fields[Index];
  *Field = Top[-1];
  // CHECK: deadbyte: leak
  // CHECK-NOT: suspect:
  // CHECK: suspect: setField takes {{.*}}places.c:[[@LINE+1]]
  HOLD(Field);
  pop();
}
static void clearField(int Index, int Forgets) {
  struct Value *Field = &Fields[Index];
  if (Forgets)
    Field->Is = NULL;
  else
    EMPTY(Field);
}

int main(int Argc, char **Argv) {
  Fields = calloc(4, sizeof(struct Value));
  for (int Round = 0; Round < 20; ++Round) {
    pushNew();
    duplicate();
    setField(1);
    clearField(1, Argc > 1);
    pop();
  }
}
