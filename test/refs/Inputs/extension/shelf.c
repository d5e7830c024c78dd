// An extension with one bug in each function, which BUG switches on.
#include <Python.h>

static int has(const char *bug) { return !strcmp(getenv("BUG"), bug); }

// EXTRA: deadbyte: {{use|write}}-after-free:
// EXTRA: references (PyObject float)
// EXTRA: suspect: half drops a reference that it never took, at shelf.c:[[#@LINE+4]]
static PyObject *half(PyObject *module, PyObject *number) {
  double value = PyFloat_AsDouble(number);
  if (has("EXTRA"))
    Py_DECREF(number);
  return PyFloat_FromDouble(value / 2);
}

// MISSING: deadbyte: over-release: {{.*}} (PyObject list)
// MISSING: suspect: first returns a reference that it never took, at shelf.c:[[#@LINE+5]]
static PyObject *first(PyObject *module, PyObject *list) {
  PyObject *item = PyList_GetItem(list, 0);
  if (!has("MISSING"))
    Py_XINCREF(item);
  return item;
}

// NONE: deadbyte: over-release: {{.*}} (PyObject NoneType)
// NONE: suspect: nothing returns a reference that it never took, at shelf.c:[[#@LINE+3]]
static PyObject *nothing(PyObject *module, PyObject *unused) {
  if (has("NONE"))
    return Py_None;
  Py_RETURN_NONE;
}

// STOLEN: deadbyte: over-release: {{.*}} (PyObject bool)
// STOLEN: suspect: truth gives away a reference that it never took, at shelf.c:[[#@LINE+3]]
static PyObject *truth(PyObject *module, PyObject *unused) {
  PyObject *tuple = PyTuple_New(1);
  PyTuple_SET_ITEM(tuple, 0, Py_True);
  if (!has("STOLEN"))
    Py_INCREF(Py_True);
  return tuple;
}

// LEAK: deadbyte: leak: {{.*}} (PyObject list)
// LEAK: suspect: count gets a new reference from PySequence_List and never drops it, at shelf.c:[[#@LINE+2]]
static PyObject *count(PyObject *module, PyObject *iterable) {
  PyObject *list = PySequence_List(iterable);
  Py_ssize_t size = PyList_Size(list);
  if (!has("LEAK"))
    Py_DECREF(list);
  return PyLong_FromSsize_t(size);
}

// FETCHED: deadbyte: leak: {{.*}} (PyObject traceback)
// FETCHED: suspect: caught gets a new reference from PyErr_
static PyObject *caught(PyObject *module, PyObject *failing) {
  PyObject *type, *value, *traceback;
  PyObject_CallNoArgs(failing);
  PyErr_Fetch(&type, &value, &traceback);
  PyErr_NormalizeException(&type, &value, &traceback);
  Py_DECREF(type);
  if (!has("FETCHED"))
    Py_DECREF(traceback);
  return value;
}

// SLOT: deadbyte: over-release: {{.*}} (PyObject shelf.Left)
// SLOT: suspect: leftmost returns a reference that it never took, at shelf.c:[[#@LINE+2]]
static PyObject *leftmost(PyObject *left, PyObject *right) {
  return has("SLOT") ? left : Py_NewRef(left);
}
static PyType_Slot slots[] = {{Py_nb_or, leftmost}, {Py_tp_doc, "A type."}, {0}};
static PyType_Spec spec = {"shelf.Left", sizeof(PyObject), 0, Py_TPFLAGS_DEFAULT, slots};

static PyMethodDef methods[] = {
    {"half", half, METH_O},           {"first", first, METH_O},
    {"nothing", nothing, METH_NOARGS}, {"truth", truth, METH_NOARGS},
    {"count", count, METH_O},         {"caught", caught, METH_O},
    {NULL}};
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "shelf", NULL, -1,
                                 methods};
static PyObject *error;

PyMODINIT_FUNC PyInit_shelf(void) {
  PyObject *module = PyModule_Create(&definition);
  error = PyErr_NewException("shelf.Error", NULL, NULL);
  Py_INCREF(error);
  PyModule_AddObject(module, "Error", error);
  PyModule_AddObject(module, "Left", PyType_FromSpec(&spec));
  PyModule_AddStringConstant(module, "version", "1.0");
  return module;
}
