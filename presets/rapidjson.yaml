# RapidJSON's MemoryPoolAllocator, which every Document uses by default. In
# 1.1.0 the allocator is the pool. Later its copies share one, and there the
# second rule of each pair fits.
heaps:
  - name: rapidjson
    mode: replace
    alloc:
      - {function: "MemoryPoolAllocator::Malloc", pool: this, size: $0}
      - {function: "MemoryPoolAllocator::Malloc", pool: shared_, size: $0}
    realloc:
      - function: "MemoryPoolAllocator::Realloc"
        pool: this
        ptr: $0
        old_size: $1
        size: $2
        zero: keeps
      - function: "MemoryPoolAllocator::Realloc"
        pool: shared_
        ptr: $0
        old_size: $1
        size: $2
        zero: keeps
    reset:
      - {function: "MemoryPoolAllocator::Clear", pool: this}
      - {function: "MemoryPoolAllocator::Clear", pool: shared_}
    destroy:
      - {function: "MemoryPoolAllocator::~MemoryPoolAllocator", pool: this}
      - function: "MemoryPoolAllocator::~MemoryPoolAllocator"
        pool: shared_
        if: shared_.refcount == 1
