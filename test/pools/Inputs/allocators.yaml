heaps:
  - name: slab
    mode: MODE
    pads: PADS
    alloc: [{function: slab_get, size: n, pool: s}]
    free:
      - {function: slab_put, ptr: p, pool: s}
      - {function: slab_put_sized, ptr: p, pool: s, size: n}
    wrappers: [checked_*]
    reset: [{function: slab_clear, pool: s}]
    walkers: [{function: slab_count_free, pool: s}]
  - name: arena
    mode: MODE
    pads: PADS
    alloc:
      - {function: arena_alloc, size: n, pool: a}
      - {function: arena_calloc, size: count * size, pool: a, zeroed: true}
    create: [{function: arena_create, pool: a, parent: parent}]
    reset: [{function: arena_reset, pool: a}]
    destroy: [{function: arena_destroy, pool: a}]
