// A program is run with the name of one bug, or with none. It runs every case,
// each without its bug unless that is the one.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *Chosen = "";
static __attribute__((noinline)) int bug(const char *Name) {
  return !strcmp(Name, Chosen);
}
static void choose(int Argc, char **Argv) {
  Chosen = Argc ? Argv[Argc - 1] : "";
}

#define EXPECT(Condition)                                                      \
  ((Condition) ? (void)0 : (printf("failed: line %d\n", __LINE__), exit(1)))

static volatile int Sink;
