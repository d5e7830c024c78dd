// Duktape's pin on a literal does not make up for a retain that is missing.
// REQUIRES: duktape-dev, native
// RUN: %deadbyte_cc -w -fplugin-arg-deadbyte-rules=duktape -I/usr/share/duktape %s -lm -o %t
// RUN: %t 2>&1 | count 0
// RUN: not %t bug 2>&1 | FileCheck %s
// CHECK: deadbyte: over-release: {{.*}} has a count of 2, but duk__mark_roots_heap finds 2 references besides its pin
#include "duktape.c"

int main(int argc, char **argv) {
  duk_context *context = duk_create_heap_default();
  duk_push_literal(context, "pinned");
  duk_tval *copy = context->valstack_top++;
  DUK_TVAL_SET_TVAL(copy, copy - 1);
  if (argc == 1)
    DUK_TVAL_INCREF(context, copy);
  duk_gc(context, 0);
  duk_destroy_heap(context);
}
