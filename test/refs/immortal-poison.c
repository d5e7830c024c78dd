// CPython 3.12 and later never lower a count whose bit 31 is set, as it is in
// poison. This stands in for such an interpreter, whose release of a dead object
// must still be seen.
// RUN: %clang -O1 -DINTERPRETER -c %s -o %t.o
// RUN: %deadbyte_cc -O1 -rdynamic -fplugin-arg-deadbyte-rules=cpython %s %t.o -o %t
// RUN: %run %t 2>&1 | count 0
// RUN: env DEADBYTE_OPTIONS=quarantine_mb=1 %run %t 2>&1 | count 0
// RUN: not %run %t bug 2>&1 | FileCheck %s
#include <stdlib.h>

struct _typeobject {
  const char *tp_name;
};
typedef struct _object {
  long ob_refcnt;
  struct _typeobject *ob_type;
} PyObject;
PyObject *make(size_t Header, size_t Size);
void drop(PyObject *Object, size_t Header);

#ifdef INTERPRETER
const unsigned long Py_Version = 0x030D0000;

PyObject *make(size_t Header, size_t Size) {
  static struct _typeobject Type = {"float"};
  PyObject *Made = (PyObject *)((char *)malloc(Header + Size) + Header);
  *Made = (PyObject){2, &Type};
  return Made;
}

void drop(PyObject *Object, size_t Header) {
  if ((int)Object->ob_refcnt >= 0 && --Object->ob_refcnt == 0)
    free((char *)Object - Header);
}
#else
static void Py_INCREF(PyObject *op) { ++op->ob_refcnt; }
static void Py_DECREF(PyObject *op) { --op->ob_refcnt; }

// CHECK: deadbyte: write-after-free:
// CHECK: references (PyObject float)
// CHECK: suspect: live {{.*}} at immortal-poison.c:[[#@LINE+5]]
static void live(size_t Header, size_t Size, int Bug) {
  PyObject *Object = make(Header, Size);
  if (!Bug)
    Py_INCREF(Object);
  Py_DECREF(Object);
  drop(Object, Header);
  drop(Object, Header);
}

int main(int Argc, char **Argv) {
  // Enough for slots of every sort to be verified and used again.
  for (int I = 0; I < 60000; ++I)
    live(I % 3 * 16, I % 8 ? 24 : 24 + I % 5000, 0);
  live(16, 24, Argc > 1);
}
#endif
