// Tcl's free list would hand a dead value out again at once.
// REQUIRES: tcl8.6-dev, native
// RUN: %deadbyte_cc -O1 -fplugin-arg-deadbyte-rules=tcl -I/usr/include/tcl8.6 %s -ltcl8.6 -o %t
// RUN: %t fine 2>&1 | count 0
// RUN: %t reused 2>&1 | count 0
// RUN: not %t extra 2>&1 | FileCheck %s --check-prefix=EXTRA
// RUN: not %t inside 2>&1 | FileCheck %s --check-prefix=INSIDE
// RUN: not %t leak 2>&1 | FileCheck %s --check-prefix=LEAK
#include <tcl.h>

static char bug;

// EXTRA: deadbyte: release-after-free: release of a freed object (Tcl_Obj)
// EXTRA: suspect: length_of drops a reference that it never took, at tcl.c:[[#@LINE+8]]
// LEAK: deadbyte: leak: a counted object (Tcl_Obj) has 1 reference but no owning pointer
// LEAK: suspect: length_of takes a reference that it never drops, at tcl.c:[[#@LINE+3]]
static int length_of(Tcl_Obj *value) {
  if (bug != 'e')
    Tcl_IncrRefCount(value);
  int length = Tcl_GetCharLength(value);
  if (bug != 'l')
    Tcl_DecrRefCount(value);
  return length;
}

// INSIDE: deadbyte: release-after-free: {{.*}} prebuilt code changed its count
// INSIDE: suspect: {{.*}}, at tcl.c:[[#@LINE+7]]
static int twice(ClientData data, Tcl_Interp *interp, int count,
                 Tcl_Obj *const words[]) {
  Tcl_Obj *list = Tcl_NewListObj(1, words + 1);
  Tcl_Obj *added = Tcl_NewIntObj(count);
  Tcl_ListObjAppendElement(interp, list, added);
  if (bug == 'i')
    Tcl_DecrRefCount(added);
  Tcl_SetObjResult(interp, list);
  return TCL_OK;
}

// Tcl drops the last references, and then keeps its own records in that memory.
static void reuse(Tcl_Interp *interp) {
  Tcl_Obj *values[100];
  for (int i = 0; i < 100; i++)
    values[i] = Tcl_NewIntObj(i), Tcl_IncrRefCount(values[i]);
  for (int i = 0; i < 100; i++)
    Tcl_DbDecrRefCount(values[i], "", 0);
  Tcl_Eval(interp, "proc f n {if {$n} {f [incr n -1]}}; f 100");
}

int main(int argc, char **argv) {
  bug = argv[1][0];
  Tcl_Interp *interp = Tcl_CreateInterp();
  Tcl_CreateObjCommand(interp, "twice", twice, NULL, NULL);
  for (int i = 0; i < 100; i++) {
    Tcl_Obj *value = Tcl_NewIntObj(i);
    Tcl_IncrRefCount(value);
    Tcl_SetVar2Ex(interp, "n", NULL, Tcl_NewIntObj(length_of(value)), 0);
    Tcl_DecrRefCount(value);
    Tcl_Obj *unused = Tcl_NewIntObj(i);
    Tcl_DecrRefCount(unused);
    if (Tcl_Eval(interp, "llength [twice $n]") != TCL_OK)
      return 1;
  }
  if (bug == 'r')
    reuse(interp);
  Tcl_DeleteInterp(interp);
}
