# The three memory resources of std::pmr. Their work is done in prebuilt virtual
# functions, so the hooks go in the inline front that all resources share. The
# runtime leaves alone the resources of any other class.
heaps:
  - name: pmr
    runtime: pmr
    alloc:
      - {function: "pmr::memory_resource::allocate", pool: this, size: $0, align: $1}
    free:
      - {function: "pmr::memory_resource::deallocate", pool: this, ptr: $0, size: $1, align: $2}
    create:
      - {function: "pmr::monotonic_buffer_resource::monotonic_buffer_resource", pool: this}
      - {function: "pmr::synchronized_pool_resource::synchronized_pool_resource", pool: this}
      - {function: "pmr::unsynchronized_pool_resource::unsynchronized_pool_resource", pool: this}
    reset:
      - {function: "pmr::monotonic_buffer_resource::release", pool: this}
      - {function: "pmr::synchronized_pool_resource::release", pool: this}
      - {function: "pmr::unsynchronized_pool_resource::release", pool: this}
    destroy:
      - {function: "pmr::monotonic_buffer_resource::~monotonic_buffer_resource", pool: this}
      - {function: "pmr::synchronized_pool_resource::~synchronized_pool_resource", pool: this}
      - {function: "pmr::unsynchronized_pool_resource::~unsynchronized_pool_resource", pool: this}
    # A resource that is destroyed through a pointer to its base gives its
    # memory back unseen, with its blocks still in it.
    walkers: [{function: "pmr::memory_resource::do_deallocate", pool: this}]
