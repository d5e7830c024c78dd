heaps:
  - name: script
    realloc:
      - {function: heap_realloc, pool: ud, ptr: ptr, old_size: osize, size: nsize}
