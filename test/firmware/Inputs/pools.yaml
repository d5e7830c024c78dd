heaps:
  - name: slab
    alloc: [{function: slab_get, size: n, pool: s}]
    free: [{function: slab_put, ptr: p, pool: s}]
  - name: arena
    alloc: [{function: arena_get, size: n, pool: a}]
    reset: [{function: arena_clear, pool: a}]
