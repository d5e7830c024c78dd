# The pools of the Apache Portable Runtime. The library carves its own blocks
# out of the same pools where no rule can see it, so the program's blocks come
# from the debug heap instead and are never handed out again.
heaps:
  - name: apr
    mode: replace
    alloc:
      - {function: apr_palloc, pool: $0, size: $1}
      - {function: apr_pcalloc, pool: $0, size: $1, zeroed: true}
    create:
      - {function: apr_pool_create_ex, pool: "*$0", parent: $1, if: result == 0}
      - {function: apr_pool_create_unmanaged_ex, pool: "*$0", if: result == 0}
      - {function: apr_pool_create_core_ex, pool: "*$0", if: result == 0}
    reset: [{function: apr_pool_clear, pool: $0}]
    destroy: [{function: apr_pool_destroy, pool: $0}]
