heaps:
  - name: slab
    alloc: [{function: slab_get, size: n, pool: s}]
    free:  [{function: slab_put, ptr: p, pool: s}]
