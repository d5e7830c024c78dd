// A header's helpers that only change a watched count are never the suspect.
// RUN: echo 'refs: [{name: value, watch: header.uses}]' > %t.yaml
// DEFINE: %{level} =
// DEFINE: %{check} = \
// DEFINE:   %deadbyte_cc -fplugin-arg-deadbyte-rules=%t.yaml %{level} %s -o %t && \
// DEFINE:   %run %t 2>&1 | count 0 && \
// DEFINE:   not %run %t bug 2>&1 | FileCheck %s
// REDEFINE: %{level} = -O0
// RUN: %{check}
// REDEFINE: %{level} = -O2
// RUN: %{check}
#include "Inputs/tagged.h"

// CHECK: deadbyte: release-after-free:
// CHECK-NOT: suspect:
// CHECK: suspect: look drops {{.*}}, at header-helpers.c:[[#@LINE+4]]
static void look(struct value v, int bug) {
  if (!bug)
    copy_value(v);
  finish_value(v);
}

int main(int argc, char **argv) {
  struct header *h = malloc(sizeof *h + 8);
  h->uses = 1;
  struct value v = {h + 1, 1};
  finish_value(copy_value(v));
  look(v, argc > 1);
  finish_value(v);
}
