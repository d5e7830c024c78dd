// A property: after seeded random retains and releases, every object's history
// has exactly the totals of a simple model. Some objects are packed in an array,
// most share their histories, and some meet more call stacks than are tallied.
// RUN: %deadbyte_cc -O1 %s -o %t
// RUN: %run %t 1 2>&1 | FileCheck %s
// RUN: %run %t 2 2>&1 | FileCheck %s
// CHECK-COUNT-6: {{^agrees$}}
// CHECK-NOT: {{^(dis)?agrees$}}
#include "Inputs/obj.h"
#include <unistd.h>

enum { OBJECTS = 3000, PACKED = 100 };
static struct obj *objects[OBJECTS];
static long taken[OBJECTS], dropped[OBJECTS];
static unsigned long long seed;

static unsigned draw(unsigned limit) {
  seed = seed * 6364136223846793005u + 1442695040888963407u;
  return (seed >> 33) % limit;
}

static void step(unsigned i) {
  deadbyte_set_context(i % 7 ? NULL : "line", draw(700));
  if (objects[i]->rc > 1 && draw(2))
    obj_release(objects[i]), dropped[i]++;
  else
    obj_retain(objects[i]), taken[i]++;
}

static int agrees(unsigned i) {
  static char text[1 << 16];
  char wanted[64];
  FILE *capture = tmpfile();
  int saved = dup(2);
  dup2(fileno(capture), 2);
  deadbyte_print_history(objects[i]);
  dup2(saved, 2);
  rewind(capture);
  text[fread(text, 1, sizeof text - 1, capture)] = 0;
  fclose(capture);
  snprintf(wanted, sizeof wanted, ": %ld taken, %ld dropped", taken[i] + 1,
           dropped[i]);
  return strstr(text, wanted) && !strstr(text, "prebuilt");
}

int main(int argc, char **argv) {
  seed = atoi(argv[1]);
  struct obj *array = calloc(PACKED, sizeof *array);
  for (unsigned i = 0; i < OBJECTS; i++) {
    objects[i] = i < PACKED ? &array[i] : obj_new();
    objects[i]->rc = 1;
    step(i);
  }
  for (int n = 0; n < 100000; n++)
    step(draw(2) ? draw(OBJECTS) / (1 + draw(3)) : 98 + draw(8));
  unsigned sample[] = {draw(PACKED), 98, 101, 105, 500 + draw(500), OBJECTS - 1};
  for (int n = 0; n < 6; n++)
    puts(agrees(sample[n]) ? "agrees" : "disagrees");
}
