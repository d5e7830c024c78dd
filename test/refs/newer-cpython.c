// A stand-in for CPython 3.14, whose release of a dead object must be seen. It
// never lowers a count whose bit 31 is set, as it is in poison. And it keeps
// dead integers on a free list, which is linked through their counts.
// RUN: %clang -O1 -DINTERPRETER -c %s -o %t.o
// RUN: %deadbyte_cc -O1 -rdynamic -fplugin-arg-deadbyte-rules=cpython %s %t.o -o %t
// RUN: %run %t 2>&1 | count 0
// RUN: env DEADBYTE_OPTIONS=quarantine_mb=1 %run %t 2>&1 | count 0
// RUN: not %run %t bytes 2>&1 | FileCheck %s -DTYPE=bytes
// RUN: not %run %t int 2>&1 | FileCheck %s -DTYPE=int
//
// A free-threaded build is left as it is, and that is said.
// RUN: %clang -O1 -DINTERPRETER -DFREE_THREADED -c %s -o %t.o
// RUN: %deadbyte_cc -O1 -rdynamic -fplugin-arg-deadbyte-rules=cpython %s %t.o -o %t
// RUN: %run %t 2>&1 | FileCheck %s --check-prefix=SAID --implicit-check-not=deadbyte:
// SAID: deadbyte: warning: a free-threaded CPython's counts cannot be read
// RUN: %if native %{ not %deadbyte run -- %t 2>&1 | FileCheck %s --check-prefix=OFF %}
// OFF: census: check-off: {{.*}} (refs): a free-threaded CPython's
#include <stdlib.h>
#include <string.h>

typedef struct _object {
  long ob_refcnt;
  struct _typeobject *ob_type;
  long Value;
} PyObject;
struct _typeobject {
  PyObject Header;
  const char *tp_name;
  long Sizes[2];
  void (*tp_dealloc)(PyObject *);
};
PyObject *makeBytes(long Header, long Size), *PyLong_FromLong(long Value);
void drop(PyObject *Object);

#ifdef INTERPRETER
static PyObject *Spare;
static void keep(PyObject *Dead) { Dead->ob_refcnt = (long)Spare, Spare = Dead; }
static void freeBytes(PyObject *Dead) { free((char *)Dead - Dead->Value); }

const unsigned long Py_Version = 0x030E0000;
struct _typeobject PyFloat_Type, PyTuple_Type, PyList_Type, PyDict_Type,
    PyLong_Type = {.tp_name = "int", .tp_dealloc = keep},
    PyBytes_Type = {.tp_name = "bytes", .tp_dealloc = freeBytes};
void PyObject_Free(void *Memory) { free(Memory); }
PyObject *PyFloat_FromDouble(double Value) { abort(); }

#ifdef FREE_THREADED
void _Py_DecRefShared(PyObject *Object) {}
int Py_IsInitialized(void) { return 0; }
void PyMem_GetAllocator(int Domain, void *Allocator) {}
void PyMem_SetAllocator(int Domain, void *Allocator) { abort(); }
#endif

PyObject *PyLong_FromLong(long Value) {
  PyObject *Made = Spare ? Spare : calloc(1, sizeof(PyObject));
  Spare = (PyObject *)Made->ob_refcnt;
  *Made = (PyObject){2, &PyLong_Type, Value};
  return Made;
}

PyObject *makeBytes(long Header, long Size) {
  PyObject *Made = (PyObject *)((char *)malloc(Header + Size) + Header);
  *Made = (PyObject){2, &PyBytes_Type, Header};
  return Made;
}

void drop(PyObject *Object) {
  if ((int)Object->ob_refcnt >= 0 && --Object->ob_refcnt == 0)
    Object->ob_type->tp_dealloc(Object);
}
#else
static void Py_INCREF(PyObject *op) { ++op->ob_refcnt; }
static void Py_DECREF(PyObject *op) { --op->ob_refcnt; }

// The interpreter owns both references of a new object.
// CHECK: deadbyte: write-after-free:
// CHECK: references (PyObject [[TYPE]])
// CHECK: suspect: borrow {{.*}} at newer-cpython.c:[[#@LINE+4]]
static void borrow(PyObject *Object, int Bug) {
  if (!Bug)
    Py_INCREF(Object);
  Py_DECREF(Object);
  drop(Object);
  drop(Object);
}

int main(int Argc, char **Argv) {
  // Enough for slots of every sort to be verified and used again.
  for (int I = 0; I < 60000; ++I)
    borrow(makeBytes(I % 3 * 16, I % 8 ? 24 : 24 + I % 5000), 0);
  borrow(makeBytes(16, 24), Argc > 1 && !strcmp(Argv[1], "bytes"));
  borrow(PyLong_FromLong(1000), Argc > 1 && !strcmp(Argv[1], "int"));
}
#endif
