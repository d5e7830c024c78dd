heaps:
  - name: bin
    pads: both
    keep: {offset: 4, size: 4}
    budget: {blocks: 2}
    alloc: [{function: bin_get, pool: b, size: n, align: a}]
    free: [{function: bin_put, pool: b, ptr: p, size: n}]
    realloc: [{function: bin_resize, pool: b, ptr: p, old_size: old, size: n}]
    size_of: [{function: bin_size, ptr: p}]
    create: [{function: bin_open, pool: b, parent: up}]
    reset: [{function: bin_clear, pool: b}]
    destroy: [{function: bin_close, pool: b}]
    move: [{function: bin_adopt, pool: b, to: up}]
    walkers: [{function: bin_count, pool: b}]
