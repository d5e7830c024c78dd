// Makes a program that runs one case: PROGRAM NAME SIZE bug|control.
#include <stdlib.h>
#include <string.h>

static struct {
  const char *Name;
  void (*Run)(long, int);
} Cases[64];
static int CaseCount;

#define CASE(Case)                                                             \
  static void Case(long Size, int Bug);                                        \
  __attribute__((constructor)) static void add_##Case(void) {                  \
    Cases[CaseCount].Name = #Case;                                             \
    Cases[CaseCount++].Run = Case;                                             \
  }                                                                            \
  static void Case(long Size, int Bug)

int main(int Argc, char **Argv) {
  for (int I = 0; I < CaseCount; ++I)
    if (!strcmp(Cases[I].Name, Argv[1]))
      return Cases[I].Run(atol(Argv[2]), !strcmp(Argv[3], "bug")), 0;
  return 2;
}
