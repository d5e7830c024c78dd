// Includes nothing large, to compile quickly.
#include <new>

extern "C" int peek(const int *);

/// Failing takes parts of the C++ library that this program never names.
static bool failsProperly() {
  volatile unsigned long Huge = 1UL << 62;
  try {
    void *volatile Block = operator new(Huge);
    return !Block;
  } catch (...) {
    return true;
  }
}

int main(int Argc, char **) {
  int *Cell = new int(!failsProperly());
  if (Argc > 1)
    delete Cell;
  int Value = peek(Cell);
  if (Argc == 1)
    delete Cell;
  return Value;
}
