refs:
  - name: obj
    count: rc
    retain: [{function: hold, object: o}]
    release: [{function: drop, object: o}]
