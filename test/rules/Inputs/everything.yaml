# The conditions never hold, but are worked out at every call.
refs:
  - name: everything
    ignore: ["*", "*::*"]
    steals:
      - {function: "*", object: $0, if: $1 == 12345678}
      - {function: "*::*", object: this, if: $0 == 12345678}
      - {function: "*::*", object: result, if: result == 12345678}
