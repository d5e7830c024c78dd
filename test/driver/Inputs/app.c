#include <stdlib.h>
#include <string.h>

int peek(const int *);

int main(int Argc, char **Argv) {
  // One block from the C library, so that both must share a heap.
  free(strdup(Argv[0]));
  int *Cell = calloc(1, sizeof *Cell);
  if (Argc > 1)
    free(Cell);
  int Value = peek(Cell);
  if (Argc == 1)
    free(Cell);
  return Value;
}
