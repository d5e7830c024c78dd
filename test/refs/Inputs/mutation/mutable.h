// Lets the environment delete or double one retain or release, so that a
// program is compiled once for all its mutants.
//
//   MUTANT="LINE SIGN TIMES"  runs the + or - of that line 0 or 2 times
//   MUTANT_LOG=FILE           lists each operation as LINE SIGN OBJECT PLACE,
//                             and then the places that point to the object
//
// PLACE is where the operation reads its pointer, if that is known.
#include <stdio.h>
#include <stdlib.h>

static int mutant_line, mutant_times;
static char mutant_sign;
static FILE *mutant_log;
static void (*mutant_log_holders)(const void *object);

__attribute__((constructor)) static void read_mutant(void) {
  if (getenv("MUTANT"))
    sscanf(getenv("MUTANT"), "%d %c %d", &mutant_line, &mutant_sign,
           &mutant_times);
  if (getenv("MUTANT_LOG"))
    mutant_log = fopen(getenv("MUTANT_LOG"), "w");
}

static int times_to_run(int line, char sign, const void *object,
                        const void *place) {
  if (mutant_log && object) {
    fprintf(mutant_log, "%d %c %p %p", line, sign, object, place);
    if (mutant_log_holders)
      mutant_log_holders(object);
    fputc('\n', mutant_log);
  }
  return line == mutant_line && sign == mutant_sign ? mutant_times : 1;
}

#define MUTABLE(sign, object, place, ...)                                      \
  do {                                                                         \
    int mutant_runs = times_to_run(__builtin_LINE(), sign, object, place);     \
    if (mutant_runs > 0)                                                       \
      __VA_ARGS__;                                                             \
    if (mutant_runs > 1)                                                       \
      __VA_ARGS__;                                                             \
  } while (0)
