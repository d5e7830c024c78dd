// One line allocates all these objects, and each is leaked by another. Leaks are
// grouped by a hash of the lines that retained them, which must keep all apart.
// RUN: seq 0 63 | sed 's/.*/++all[&]->refs;/' > %t.inc
// RUN: %deadbyte_cc -DRETAINS='"%t.inc"' %s -o %t
// RUN: not %run %t bug 2>&1 | grep 'deadbyte: leak: .* when shut_down frees it' | count 64
// RUN: %run %t 2>&1 | count 0
#include <deadbyte.h>
#include <stdlib.h>

struct value {
  DEADBYTE_WATCH(value, initial=0) int refs;
};
enum { Values = 64 };
static struct value *all[Values];

DEADBYTE_TEARDOWN(value)
static void shut_down(void) {
  for (int i = 0; i < Values; ++i)
    free(all[i]);
}

static void retain_all(void) {
#include RETAINS
}

int main(int argc, char **argv) {
  for (int i = 0; i < Values; ++i)
    all[i] = calloc(1, sizeof **all);
  retain_all();
  for (int i = 0; argc == 1 && i < Values; ++i)
    --all[i]->refs;
  shut_down();
}
