// A correct extension module, which cpython.py exercises. Each line that takes
// or gives up a reference is marked with + or - and the name of its holder.
#define PY_SSIZE_T_CLEAN
#include <Python.h>

enum { SLOTS = 3 };

typedef struct {
  PyObject_HEAD
  PyObject *function;
  PyObject *keys[SLOTS];
  PyObject *values[SLOTS];
  int next;
} Memo;

static PyObject *memo_new(PyTypeObject *type, PyObject *args, PyObject *named) {
  PyObject *function;
  if (!PyArg_ParseTuple(args, "O", &function))
    return NULL;
  Memo *self = (Memo *)type->tp_alloc(type, 0);
  Py_INCREF(function); // +function
  self->function = function;
  return (PyObject *)self;
}

static void memo_dealloc(Memo *self) {
  for (int i = 0; i < SLOTS; i++) {
    Py_XDECREF(self->keys[i]); // -key
    Py_XDECREF(self->values[i]); // -value
  }
  Py_DECREF(self->function); // -function
  Py_TYPE(self)->tp_free(self);
}

static void memo_keep(Memo *self, PyObject *key, PyObject *value) {
  int slot = self->next++ % SLOTS;
  PyObject *old_key = self->keys[slot], *old_value = self->values[slot];
  Py_INCREF(key); // +key
  self->keys[slot] = key;
  Py_INCREF(value); // +value
  self->values[slot] = value;
  Py_XDECREF(old_key); // -key
  self->next %= SLOTS;
  Py_XDECREF(old_value); // -value
}

static PyObject *memo_get(Memo *self, PyObject *key) {
  for (int i = 0; i < SLOTS; i++)
    if (self->keys[i] && PyObject_RichCompareBool(self->keys[i], key, Py_EQ)) {
      Py_INCREF(self->values[i]); // +hit
      return self->values[i]; // -hit
    }
  PyObject *value = PyObject_CallOneArg(self->function, key);
  if (value)
    memo_keep(self, key, value);
  return value;
}

static PyObject *memo_touch(Memo *self, PyObject *unused) {
  Py_INCREF(self); // +self
  return (PyObject *)self; // -self
}

static PyObject *memo_forget(Memo *self, PyObject *unused) {
  self->next = 0;
  Py_INCREF(Py_None); // +none
  return Py_None; // -none
}

static PyObject *pairs(PyObject *module, PyObject *iterable) {
  PyObject *items = PyObject_GetIter(iterable); // +items
  if (!items)
    return NULL;
  PyObject *result = PyList_New(0);
  PyObject *previous = NULL;
  for (;;) {
    PyObject *item = PyIter_Next(items); // +item
    if (!item)
      break;
    if (previous) {
      PyObject *pair = PyTuple_New(2); // +pair
      PyTuple_SET_ITEM(pair, 0, previous); // -previous
      Py_INCREF(item); // +second
      PyTuple_SET_ITEM(pair, 1, item); // -second
      PyList_Append(result, pair);
      Py_DECREF(pair); // -pair
    }
    Py_INCREF(item); // +previous
    previous = item;
    Py_DECREF(item); // -item
  }
  Py_XDECREF(previous); // -previous
  Py_DECREF(items); // -items
  return result;
}

static PyObject *total(PyObject *module, PyObject *rows) {
  PyObject *sum = PyFloat_FromDouble(0.5); // +sum
  for (Py_ssize_t i = 0; i < PySequence_Size(rows); i++) {
    PyObject *row = PySequence_GetItem(rows, i); // +row
    PyObject *price = PyObject_GetAttrString(row, "price"); // +price
    Py_DECREF(row); // -row
    if (!price) {
      Py_DECREF(sum); // -sum
      return NULL;
    }
    PyObject *more = PyNumber_Add(sum, price); // +sum
    Py_DECREF(price); // -price
    Py_DECREF(sum); // -sum
    sum = more;
  }
  return sum;
}

static int add_to_group(PyObject *groups, PyObject *name, PyObject *member) {
  PyObject *group = PyDict_GetItem(groups, name);
  if (group) {
    Py_INCREF(group); // +group
  } else {
    group = PyList_New(0); // +group
    PyDict_SetItem(groups, name, group);
  }
  int status = PyList_Append(group, member);
  Py_DECREF(group); // -group
  return status;
}

static PyObject *group_by(PyObject *module, PyObject *args) {
  PyObject *members, *name_of;
  if (!PyArg_ParseTuple(args, "O!O", &PyList_Type, &members, &name_of))
    return NULL;
  PyObject *groups = PyDict_New(); // +groups
  for (Py_ssize_t i = 0; i < PyList_GET_SIZE(members); i++) {
    PyObject *member = PyList_GET_ITEM(members, i);
    Py_INCREF(member); // +member
    PyObject *name = PyObject_CallOneArg(name_of, member); // +name
    if (!name) {
      Py_DECREF(member); // -member
      PyErr_SetString(PyExc_KeyError, "no name");
      Py_DECREF(groups); // -groups
      return NULL;
    }
    add_to_group(groups, name, member);
    Py_DECREF(name); // -name
    Py_DECREF(member); // -member
  }
  return groups;
}

static PyObject *first_or(PyObject *module, PyObject *args) {
  PyObject *list, *fallback;
  if (!PyArg_ParseTuple(args, "O!O", &PyList_Type, &list, &fallback))
    return NULL;
  if (PyList_Size(list) == 0) {
    Py_INCREF(fallback); // +fallback
    return fallback; // -fallback
  }
  PyObject *first = PyList_GetItem(list, 0);
  Py_INCREF(first); // +first
  return first; // -first
}

static PyObject *describe(PyObject *module, PyObject *subject) {
  PyObject *text = PyObject_Repr(subject); // +text
  PyObject *parts = PyUnicode_Split(text, NULL, -1); // +parts
  Py_DECREF(text); // -text
  PyObject *glue = PyUnicode_FromString(" / "); // +glue
  PyObject *joined = PyUnicode_Join(glue, parts);
  Py_DECREF(glue); // -glue
  PyObject *result = Py_BuildValue("(Nn)", joined, PyList_Size(parts));
  Py_DECREF(parts); // -parts
  return result;
}

static PyMethodDef memo_methods[] = {
    {"get", (PyCFunction)memo_get, METH_O},
    {"touch", (PyCFunction)memo_touch, METH_NOARGS},
    {"forget", (PyCFunction)memo_forget, METH_NOARGS},
    {NULL}};

static PyTypeObject memo_type = {
    PyVarObject_HEAD_INIT(NULL, 0).tp_name = "cpython.Memo",
    .tp_basicsize = sizeof(Memo), .tp_new = memo_new,
    .tp_dealloc = (destructor)memo_dealloc, .tp_methods = memo_methods};

static PyMethodDef methods[] = {{"pairs", pairs, METH_O},
                                {"total", total, METH_O},
                                {"group_by", group_by, METH_VARARGS},
                                {"first_or", first_or, METH_VARARGS},
                                {"describe", describe, METH_O},
                                {NULL}};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "subject", NULL, -1,
                                 methods};

PyMODINIT_FUNC PyInit_subject(void) {
  PyObject *module = PyModule_Create(&definition);
  PyModule_AddType(module, &memo_type);
  return module;
}
