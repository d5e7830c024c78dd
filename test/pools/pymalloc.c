// An extension's blocks from pymalloc, in a stock interpreter.
// REQUIRES: python3-dev
// RUN: mkdir -p %t && %deadbyte_cc -O2 -shared -fPIC -fplugin-arg-deadbyte-rules=cpython \
// RUN:   -I/usr/include/python3.11 %s -o %t/blocks.so
// RUN: %python %S/Inputs/expect.py %s any env PYTHONPATH=%t %python -c 'import blocks, sys; blocks.run(*sys.argv[1:])'
#include <Python.h>
#define main run_cases
#include "Inputs/cases.h"

// EXPECT(any) after_free: use-after-free: read of 1 byte, 20 bytes into a freed 40-byte block of pymalloc
static void after_free(void) {
  char *p = PyMem_Calloc(4, 10);
  PyMem_Free(p);
  if (bug)
    sink = p[20];
}

// EXPECT(any) after_realloc: use-after-free: write of 1 byte, 0 bytes into a freed 8-byte block of pymalloc
static void after_realloc(void) {
  char *p = PyObject_Malloc(8), *q = PyObject_Realloc(p, 200);
  *(bug ? p : q) = 1;
  PyObject_Free(q);
}

// EXPECT(any) double_free: double-free
static void double_free(void) {
  void *p = PyObject_Malloc(24);
  for (int i = 0; i <= bug; ++i)
    PyObject_Free(p);
}

// The interpreter hands the same memory out again without writing to it.
static void reused_unseen(void) {
  int reuses = 0;
  for (int size = 300; size < 900; size += 8) {
    char *p = PyMem_Calloc(size + 1, 1);
    PyMem_Free(p);
    PyObject *array = PyByteArray_FromStringAndSize(NULL, size);
    char *bytes = PyByteArray_AsString(array);
    reuses += bytes == p;
    sink = bytes[size / 2];
    memset(bytes, 1, size);
    Py_DECREF(array);
  }
  if (!reuses)
    abort();
}

RUN_CASES(CASE(after_free), CASE(after_realloc), CASE(double_free),
          CASE(reused_unseen))

static PyObject *run(PyObject *module, PyObject *arguments) {
  char *argv[2] = {NULL};
  if (!PyArg_ParseTuple(arguments, "|s", &argv[1]))
    return NULL;
  return PyLong_FromLong(run_cases(argv[1] ? 2 : 1, argv));
}

PyMODINIT_FUNC PyInit_blocks(void) {
  static PyMethodDef methods[] = {{"run", run, METH_VARARGS}, {NULL}};
  static PyModuleDef module = {PyModuleDef_HEAD_INIT, "blocks", NULL, -1, methods};
  return PyModule_Create(&module);
}
