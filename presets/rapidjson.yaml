# RapidJSON's MemoryPoolAllocator, which every Document uses by default.
heaps:
  - name: rapidjson
    mode: replace
    alloc: [{function: "MemoryPoolAllocator::Malloc", pool: this, size: $0}]
    realloc:
      - function: "MemoryPoolAllocator::Realloc"
        pool: this
        ptr: $0
        old_size: $1
        size: $2
        zero: keeps
    reset: [{function: "MemoryPoolAllocator::Clear", pool: this}]
    destroy:
      - {function: "MemoryPoolAllocator::~MemoryPoolAllocator", pool: this}
