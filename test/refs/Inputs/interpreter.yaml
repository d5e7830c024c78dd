refs:
  - name: value
    watch: value.refs
    type_name: type.name
    weak_links: value.next
    teardown: [shut_down]
    returns: [{stored_in: builtin.call, reference: new}]
