// A program of many cases. With a case's name it runs that one with its bug.
// With no argument it runs them all without their bugs.
#include <stdio.h>
#include <string.h>

static volatile int bug;
static volatile char sink;

struct named_case {
  const char *name;
  void (*run)(void);
};
#define CASE(name) {#name, name}

#define RUN_CASES(...)                                                         \
  int main(int argc, char **argv) {                                            \
    static const struct named_case cases[] = {__VA_ARGS__};                    \
    bug = argc > 1;                                                            \
    for (size_t i = 0; i < sizeof cases / sizeof *cases; ++i)                  \
      if (!bug || !strcmp(argv[1], cases[i].name))                             \
        cases[i].run();                                                        \
    return 0;                                                                  \
  }
