refs:
  - name: obj
    retain:
      - {function: outer::Box<T>::grab, object: this}
      - {function: "::top", object: O}
    release: {function: Box::operator*, object: this}
    create: {function: outer::Box::Box, object: this, if: $0 > 0}
    returns: {function: new*, reference: new, count: Obj.Count}
    teardown: {stored_in: Method.Run}
  - name: cell
    watch: Cell.Uses
    ignore: trial
