refs:
  - name: value
    count: Count
    retain:  [{function: retain,  object: Taken}]
    release: [{function: release, object: Dropped}]
