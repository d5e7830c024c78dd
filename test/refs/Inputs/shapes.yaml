refs:
  - name: cell
    watch: cell.uses
  - name: text
    count: {offset: -8, type: int64_t}
    bias: 1
    immortal: -9
    retain:  [{function: text_share, object: s}]
    release: [{function: text_free, object: s}]
  - name: handle
    retain:  [{function: handle_ref, object: h}]
    release: [{function: handle_unref, object: h}]
  - name: slot
    count: refs
    release: [{function: slot_put, object: s}]
