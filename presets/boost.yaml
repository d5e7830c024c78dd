# boost::intrusive_ptr. The count is read where the class derives from
# intrusive_ref_counter; for other overloads, the calls are tallied.
refs:
  - name: intrusive_ptr
    count: m_ref_counter
    initial: 0
    retain:  [{function: intrusive_ptr_add_ref, object: $0}]
    release: [{function: intrusive_ptr_release, object: $0}]
