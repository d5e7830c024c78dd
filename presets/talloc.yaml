# talloc, where every block can own others. A pad would lengthen its arrays and
# a free runs destructors, so its blocks are only observed. A destructor or a
# reference can keep a block alive, so the runtime reads each block's header
# before it takes the block for freed.
heaps:
  - name: talloc
    mode: observe
    runtime: talloc
    blocks_are_pools: true
    needs_frees: false
    alloc:
      - {function: _talloc, pool: $0, size: $1}
      - {function: _talloc_zero, pool: $0, size: $1}
      - {function: talloc_named, pool: $0, size: $1}
      - {function: talloc_named_const, pool: $0, size: $1}
      - {function: _talloc_memdup, pool: $0, size: $2}
      - {function: "_talloc_array*", pool: $0, size: $2 * $1}
      - {function: "_talloc_zero_array*", pool: $0, size: $2 * $1}
      - {function: _talloc_pooled_object, pool: $0, size: $1}
    realloc:
      - {function: _talloc_realloc, pool: $0, ptr: $1, size: $2}
      - {function: talloc_realloc_fn, pool: $0, ptr: $1, size: $2}
      - {function: "_talloc_realloc_array*", pool: $0, ptr: $1, size: $3 * $2}
    free:
      - {function: _talloc_free, ptr: $0, if: result == 0}
      - {function: talloc_unlink, ptr: $1, if: result == 0}
    reset: [{function: talloc_free_children, pool: $0}]
    move:
      - {function: _talloc_steal_loc, ptr: $1, to: $0}
      - {function: _talloc_move, ptr: result, to: $0}
      - {function: talloc_reparent, ptr: result, to: $1}
