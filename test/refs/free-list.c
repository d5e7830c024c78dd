// Objects that start at zero and come from the program's own free list, where
// releasing one that was never retained is how to free it.
// RUN: echo 'refs: [{name: word, watch: word.uses, initial: 0}]' > %t.yaml
// RUN: %deadbyte_cc -fplugin-arg-deadbyte-rules=%t.yaml -O0 %s -o %t0
// RUN: %deadbyte_cc -fplugin-arg-deadbyte-rules=%t.yaml -O2 %s -o %t2
// DEFINE: %{name} =
// DEFINE: %{check} = %run %t0 %{name} 2>&1 | count 0 && \
// DEFINE:   %run %t2 %{name} 2>&1 | count 0 && \
// DEFINE:   not %run %t0 %{name} bug 2>&1 | FileCheck %s --check-prefix=%{name} && \
// DEFINE:   not %run %t2 %{name} bug 2>&1 | FileCheck %s --check-prefix=%{name}
#include "Inputs/cases.h"
#include <stdlib.h>
#include <string.h>

struct word {
  int uses;
  struct word *next;
};
static struct word *spare;
static int clears, marks;

static struct word *take(void) {
  struct word *w = spare ? spare : calloc(1, sizeof *w);
  spare = w->next;
  if (clears)
    memset(w, 0, sizeof *w);
  else
    w->uses = 0;
  return w;
}

static void recycle(struct word *w) {
  if (marks)
    w->uses = -1;
  w->next = spare;
  spare = w;
}

#define DROP(w) (--(w)->uses <= 0 ? recycle(w) : (void)0)

static void churn(void) {
  for (int i = 0; i < 4; i++) {
    struct word *w = take();
    w->uses++;
    DROP(w);
    w = take();
    DROP(w);
  }
  struct word *w = take();
  w->uses++;
  DROP(w);
  if (bug)
    DROP(w);
}

// REDEFINE: %{name} = STORED
// RUN: %{check}
// STORED: deadbyte: over-release: release of an object whose count is already 0
// REDEFINE: %{name} = CLEARED
// RUN: %{check}
// CLEARED: deadbyte: release-after-free:
int main(int argc, char **argv) {
  CASE(STORED) churn();
  CASE(CLEARED) {
    clears = 1;
    int was = bug;
    bug = 0;
    churn();
    bug = was;
    marks = 1;
    churn();
  }
}
