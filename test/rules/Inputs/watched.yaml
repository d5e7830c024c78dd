refs:
  - {name: nested, watch: Nested.Head.Uses}
  - {name: shared, watch: Shared.Uses}
