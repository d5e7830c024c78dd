#include "everything.h"

int main(int Argc, char **Argv) {
  useEveryRole(Argc, Argv);
  useReferences();
}
