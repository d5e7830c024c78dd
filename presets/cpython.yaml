# Extensions of CPython 3. Under `deadbyte run --preload` the runtime has the
# interpreter allocate with malloc, and keeps dead objects from its free lists.
refs:
  - name: PyObject
    runtime: cpython
    count: _object.ob_refcnt
    type_name: ob_type.tp_name
    # 3.11 starts its static objects just below 10^9; later versions go higher.
    immortal: 900000000..
    wrappers: ["Py_X??CREF", "_Py_*NewRef"]
    retain:
      - {function: Py_INCREF, object: op}
      - {function: Py_IncRef, object: $0}
    release:
      - {function: Py_DECREF, object: op}
      - {function: Py_DecRef, object: $0}
    destroy: [{function: _Py_Dealloc, object: $0}]
    steals:
      - {function: PyList_SET_ITEM, object: $2}
      - {function: PyList_SetItem, object: $2}
      - {function: PyTuple_SET_ITEM, object: $2}
      - {function: PyTuple_SetItem, object: $2}
      - {function: PyStructSequence_SetItem, object: $2}
      - {function: PyModule_AddObject, object: $2, if: result == 0}
      - {function: PyException_SetCause, object: $1}
      - {function: PyException_SetContext, object: $1}
      - {function: PyErr_Restore, object: $0}
      - {function: PyErr_Restore, object: $1}
      - {function: PyErr_Restore, object: $2}
      - {function: _PyErr_ChainExceptions, object: $0}
      - {function: _PyErr_ChainExceptions, object: $1}
      - {function: _PyErr_ChainExceptions, object: $2}
      - {function: PyErr_NormalizeException, object: "*$0"}
      - {function: PyErr_NormalizeException, object: "*$1"}
      - {function: PyErr_NormalizeException, object: "*$2"}
      - {function: PyErr_SetExcInfo, object: $0}
      - {function: PyErr_SetExcInfo, object: $1}
      - {function: PyErr_SetExcInfo, object: $2}
    returns:
      # What the interpreter calls.
      - {function: "PyInit_*", reference: new}
      - {stored_in: PyMethodDef.ml_meth, reference: new}
      - {stored_in: PyGetSetDef.get, reference: new}
      - {stored_in: PyAsyncMethods.am_aiter, reference: new}
      - {stored_in: PyAsyncMethods.am_anext, reference: new}
      - {stored_in: PyAsyncMethods.am_await, reference: new}
      - {stored_in: PyMappingMethods.mp_subscript, reference: new}
      - {stored_in: PyNumberMethods.nb_absolute, reference: new}
      - {stored_in: PyNumberMethods.nb_add, reference: new}
      - {stored_in: PyNumberMethods.nb_and, reference: new}
      - {stored_in: PyNumberMethods.nb_divmod, reference: new}
      - {stored_in: PyNumberMethods.nb_float, reference: new}
      - {stored_in: PyNumberMethods.nb_floor_divide, reference: new}
      - {stored_in: PyNumberMethods.nb_index, reference: new}
      - {stored_in: PyNumberMethods.nb_inplace_add, reference: new}
      - {stored_in: PyNumberMethods.nb_inplace_and, reference: new}
      - {stored_in: PyNumberMethods.nb_inplace_floor_divide, reference: new}
      - {stored_in: PyNumberMethods.nb_inplace_lshift, reference: new}
      - {stored_in: PyNumberMethods.nb_inplace_matrix_multiply, reference: new}
      - {stored_in: PyNumberMethods.nb_inplace_multiply, reference: new}
      - {stored_in: PyNumberMethods.nb_inplace_or, reference: new}
      - {stored_in: PyNumberMethods.nb_inplace_power, reference: new}
      - {stored_in: PyNumberMethods.nb_inplace_remainder, reference: new}
      - {stored_in: PyNumberMethods.nb_inplace_rshift, reference: new}
      - {stored_in: PyNumberMethods.nb_inplace_subtract, reference: new}
      - {stored_in: PyNumberMethods.nb_inplace_true_divide, reference: new}
      - {stored_in: PyNumberMethods.nb_inplace_xor, reference: new}
      - {stored_in: PyNumberMethods.nb_int, reference: new}
      - {stored_in: PyNumberMethods.nb_invert, reference: new}
      - {stored_in: PyNumberMethods.nb_lshift, reference: new}
      - {stored_in: PyNumberMethods.nb_matrix_multiply, reference: new}
      - {stored_in: PyNumberMethods.nb_multiply, reference: new}
      - {stored_in: PyNumberMethods.nb_negative, reference: new}
      - {stored_in: PyNumberMethods.nb_or, reference: new}
      - {stored_in: PyNumberMethods.nb_positive, reference: new}
      - {stored_in: PyNumberMethods.nb_power, reference: new}
      - {stored_in: PyNumberMethods.nb_remainder, reference: new}
      - {stored_in: PyNumberMethods.nb_rshift, reference: new}
      - {stored_in: PyNumberMethods.nb_subtract, reference: new}
      - {stored_in: PyNumberMethods.nb_true_divide, reference: new}
      - {stored_in: PyNumberMethods.nb_xor, reference: new}
      - {stored_in: PySequenceMethods.sq_concat, reference: new}
      - {stored_in: PySequenceMethods.sq_inplace_concat, reference: new}
      - {stored_in: PySequenceMethods.sq_inplace_repeat, reference: new}
      - {stored_in: PySequenceMethods.sq_item, reference: new}
      - {stored_in: PySequenceMethods.sq_repeat, reference: new}
      - {stored_in: PyType_Slot.pfunc, reference: new}
      - {stored_in: _typeobject.tp_call, reference: new}
      - {stored_in: _typeobject.tp_descr_get, reference: new}
      - {stored_in: _typeobject.tp_getattr, reference: new}
      - {stored_in: _typeobject.tp_getattro, reference: new}
      - {stored_in: _typeobject.tp_iter, reference: new}
      - {stored_in: _typeobject.tp_iternext, reference: new}
      - {stored_in: _typeobject.tp_new, reference: new}
      - {stored_in: _typeobject.tp_repr, reference: new}
      - {stored_in: _typeobject.tp_richcompare, reference: new}
      - {stored_in: _typeobject.tp_str, reference: new}
      # What the extension calls.
      - {function: PyBool_FromLong, reference: new}
      - {function: PyByteArray_Concat, reference: new}
      - {function: "PyByteArray_From*", reference: new}
      - {function: "PyBytes_From*", reference: new}
      - {function: PyBytes_Repr, reference: new}
      - {function: PyCFunction_NewEx, reference: new}
      - {function: PyCMethod_New, reference: new}
      - {function: PyCallIter_New, reference: new}
      - {function: PyCapsule_New, reference: new}
      - {function: PyCell_Get, reference: new}
      - {function: PyCell_New, reference: new}
      - {function: "PyCodec_*", reference: new}
      - {function: "PyComplex_From*", reference: new}
      - {function: "PyContext_*", reference: new}
      - {function: PyContextVar_New, reference: new}
      - {function: PyContextVar_Set, reference: new}
      - {function: "PyDescr_New*", reference: new}
      - {function: PyDictProxy_New, reference: new}
      - {function: PyDict_Copy, reference: new}
      - {function: PyDict_Items, reference: new}
      - {function: PyDict_Keys, reference: new}
      - {function: PyDict_New, reference: new}
      - {function: PyDict_Values, reference: new}
      - {function: PyErr_Fetch, object: "*$0", reference: new}
      - {function: PyErr_Fetch, object: "*$1", reference: new}
      - {function: PyErr_Fetch, object: "*$2", reference: new}
      - {function: PyErr_GetExcInfo, object: "*$0", reference: new}
      - {function: PyErr_GetExcInfo, object: "*$1", reference: new}
      - {function: PyErr_GetExcInfo, object: "*$2", reference: new}
      - {function: PyErr_NormalizeException, object: "*$0", reference: new}
      - {function: PyErr_NormalizeException, object: "*$1", reference: new}
      - {function: PyErr_NormalizeException, object: "*$2", reference: new}
      - {function: "PyErr_NewException*", reference: new}
      - {function: "PyEval_Call*", reference: new}
      - {function: "PyEval_Eval*", reference: new}
      - {function: "PyException_Get*", reference: new}
      - {function: PyFile_FromFd, reference: new}
      - {function: PyFile_GetLine, reference: new}
      - {function: "PyFloat_From*", reference: new}
      - {function: PyFrozenSet_New, reference: new}
      - {function: PyImport_ExecCodeModule, reference: new}
      - {function: PyImport_GetModule, reference: new}
      - {function: "PyImport_Import*", reference: new}
      - {function: PyImport_ReloadModule, reference: new}
      - {function: PyIter_Next, reference: new}
      - {function: PyList_AsTuple, reference: new}
      - {function: PyList_GetSlice, reference: new}
      - {function: PyList_New, reference: new}
      - {function: "PyLong_From*", reference: new}
      - {function: "PyMapping_*", reference: new}
      - {function: "PyMarshal_*", reference: new}
      - {function: "PyMemoryView_From*", reference: new}
      - {function: PyMethod_New, reference: new}
      - {function: PyModule_Create2, reference: new}
      - {function: PyModule_GetFilenameObject, reference: new}
      - {function: PyModule_GetNameObject, reference: new}
      - {function: "PyModule_New*", reference: new}
      - {function: "PyNumber_*", reference: new}
      - {function: PyObject_ASCII, reference: new}
      - {function: PyObject_Bytes, reference: new}
      - {function: "PyObject_Call*", reference: new}
      - {function: PyObject_Dir, reference: new}
      - {function: PyObject_Format, reference: new}
      - {function: "PyObject_GenericGet*", reference: new}
      - {function: "PyObject_Get*", reference: new}
      - {function: PyObject_Repr, reference: new}
      - {function: PyObject_RichCompare, reference: new}
      - {function: PyObject_SelfIter, reference: new}
      - {function: PyObject_Str, reference: new}
      - {function: PyObject_Type, reference: new}
      - {function: "PyObject_Vectorcall*", reference: new}
      - {function: "PyRun_*", reference: new}
      - {function: PySeqIter_New, reference: new}
      - {function: "PySequence_*", reference: new}
      - {function: PySet_New, reference: new}
      - {function: PySet_Pop, reference: new}
      - {function: PySlice_New, reference: new}
      - {function: PyStructSequence_New, reference: new}
      - {function: PyTuple_GetSlice, reference: new}
      - {function: PyTuple_New, reference: new}
      - {function: PyTuple_Pack, reference: new}
      - {function: "PyType_From*", reference: new}
      - {function: PyType_GenericAlloc, reference: new}
      - {function: PyType_GenericNew, reference: new}
      - {function: "PyUnicode_As*", reference: new}
      - {function: PyUnicode_Concat, reference: new}
      - {function: "PyUnicode_Decode*", reference: new}
      - {function: "PyUnicode_Encode*", reference: new}
      - {function: PyUnicode_Format, reference: new}
      - {function: "PyUnicode_From*", reference: new}
      - {function: PyUnicode_InternFromString, reference: new}
      - {function: PyUnicode_Join, reference: new}
      - {function: PyUnicode_New, reference: new}
      - {function: PyUnicode_Replace, reference: new}
      - {function: "PyUnicode_Split*", reference: new}
      - {function: PyUnicode_Substring, reference: new}
      - {function: "PyWeakref_New*", reference: new}
      - {function: Py_BuildValue, reference: new}
      - {function: "Py_CompileString*", reference: new}
      - {function: Py_NewRef, reference: new}
      - {function: Py_VaBuildValue, reference: new}
      - {function: Py_XNewRef, reference: new}
      - {function: "_PyObject_Call*_SizeT", reference: new}
      - {function: _PyObject_GC_New, reference: new}
      - {function: _PyObject_GC_NewVar, reference: new}
      - {function: _PyObject_New, reference: new}
      - {function: _PyObject_NewVar, reference: new}
      - {function: "_Py_*BuildValue_SizeT", reference: new}
      - {function: PyDict_GetItem, reference: borrowed}
      - {function: PyDict_GetItemString, reference: borrowed}
      - {function: PyDict_GetItemWithError, reference: borrowed}
      - {function: PyDict_SetDefault, reference: borrowed}
      - {function: PyErr_Occurred, reference: borrowed}
      - {function: PyEval_GetBuiltins, reference: borrowed}
      - {function: PyEval_GetGlobals, reference: borrowed}
      - {function: PyImport_AddModule, reference: borrowed}
      - {function: PyImport_GetModuleDict, reference: borrowed}
      - {function: PyList_GetItem, reference: borrowed}
      - {function: PyMethod_Function, reference: borrowed}
      - {function: PyMethod_Self, reference: borrowed}
      - {function: PyModule_GetDict, reference: borrowed}
      - {function: PyStructSequence_GetItem, reference: borrowed}
      - {function: PySys_GetObject, reference: borrowed}
      - {function: PyTuple_GetItem, reference: borrowed}
      - {function: PyWeakref_GetObject, reference: borrowed}
      # These lend the objects that they put in the caller's variables.
      - {function: "*PyArg_ParseTuple*", object: $0, reference: borrowed}
      - {function: PyArg_UnpackTuple, object: $0, reference: borrowed}
heaps:
  # The interpreter frees and reuses these blocks too, so they are only
  # observed, and the runtime follows it through its allocator hooks.
  - name: pymalloc
    mode: observe
    runtime: cpython
    needs_frees: false
    alloc:
      - {function: PyMem_Malloc, size: $0}
      - {function: PyMem_Calloc, size: $0 * $1, zeroed: true}
      - {function: PyObject_Malloc, size: $0}
      - {function: PyObject_Calloc, size: $0 * $1, zeroed: true}
    realloc:
      - {function: PyMem_Realloc, ptr: $0, size: $1, zero: keeps}
      - {function: PyObject_Realloc, ptr: $0, size: $1, zero: keeps}
    # The interpreter compares tp_free with PyObject_Free, so that function must
    # keep its address. The allocator hooks see its calls.
    free: [{function: PyMem_Free, ptr: $0}]
