# Tcl 8's values. Macros change their counts, which start at 0. The runtime
# keeps dead ones from the library's free list.
refs:
  - name: Tcl_Obj
    runtime: tcl
    watch: Tcl_Obj.refCount
    initial: 0
    create:
      - {function: "Tcl_New*Obj", object: result}
      - {function: Tcl_DuplicateObj, object: result}
      - {function: Tcl_ObjPrintf, object: result}
    destroy: [{function: TclFreeObj, object: $0}]
