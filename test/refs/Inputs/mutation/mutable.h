// Lets the environment delete or double one retain or release, so that a
// program is compiled once for all its mutants.
//
//   MUTANT="LINE SIGN TIMES"  runs the + or - of that line 0 or 2 times
//   MUTANT_LOG=FILE           lists each operation as LINE SIGN TAKER
//
// TAKER is the line of the retain that the operand stands for. It is 0 but in
// a build with -DMUTANT_FOLLOWS and follow.c.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef MUTANT_FOLLOWS
int follow_change(int line, char sign, const void *pointer, void *frame);
void *follow_copy(void *to, const void *from, size_t bytes);
#define memcpy follow_copy
#define memmove follow_copy
#define MUTANT_ASSIGN(to, from) follow_copy(to, from, sizeof *(to))
#else
#define follow_change(...) 0
#define MUTANT_ASSIGN(to, from) *(to) = *(from)
#endif

static int mutant_line, mutant_times;
static char mutant_sign;
static FILE *mutant_log;

__attribute__((constructor)) static void read_mutant(void) {
  if (getenv("MUTANT"))
    sscanf(getenv("MUTANT"), "%d %c %d", &mutant_line, &mutant_sign,
           &mutant_times);
  if (getenv("MUTANT_LOG"))
    mutant_log = fopen(getenv("MUTANT_LOG"), "w");
}

static int times_to_run(int line, char sign, const void *object) {
  if (mutant_log && object)
    fprintf(mutant_log, "%d %c %d\n", line, sign,
            follow_change(line, sign, object, __builtin_frame_address(1)));
  return line == mutant_line && sign == mutant_sign ? mutant_times : 1;
}

#define MUTABLE(sign, object, ...)                                             \
  do {                                                                         \
    int mutant_runs = times_to_run(__builtin_LINE(), sign, object);            \
    if (mutant_runs > 0)                                                       \
      __VA_ARGS__;                                                             \
    if (mutant_runs > 1)                                                       \
      __VA_ARGS__;                                                             \
  } while (0)
