#include <string.h>

// The first argument names a case, and a second one puts its bug in.
static int bug;
#define CASE(name) if (bug = argc > 2, !strcmp(argv[1], #name))
#define APART __attribute__((noinline)) static
