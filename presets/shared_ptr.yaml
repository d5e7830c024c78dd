# std::shared_ptr and std::weak_ptr, in libstdc++ and in libc++. In force in
# every C++ file. The counted object is the control block.
refs:
  - name: shared_ptr
    runtime: shared_ptr
    count: _M_use_count
    create:
      - {function: "std::_Sp_counted_ptr::_Sp_counted_ptr", object: this}
      - {function: "std::_Sp_counted_ptr_inplace::_Sp_counted_ptr_inplace", object: this}
      - {function: "std::_Sp_counted_deleter::_Sp_counted_deleter", object: this}
    retain:
      - {function: "std::_Sp_counted_base::_M_add_ref_copy", object: this}
      - {function: "std::_Sp_counted_base::_M_add_ref_lock_nothrow", object: this, if: result != 0}
    release:
      - {function: "std::_Sp_counted_base::_M_release", object: this}

  - name: libcxx_shared_ptr
    runtime: shared_ptr
    count: __shared_owners_
    bias: 1
    create:
      - {function: "std::__shared_ptr_pointer::__shared_ptr_pointer", object: this}
      - {function: "std::__shared_ptr_emplace::__shared_ptr_emplace", object: this}
    retain:
      - {function: "std::__shared_weak_count::__add_shared", object: this}
      - {function: "std::__shared_weak_count::lock", object: result}
    release:
      - {function: "std::__shared_weak_count::__release_shared", object: this}
