// Makes the fault that the first argument names. With a second, it makes none.
#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <deadbyte.h>
#include <memory>
#include <vector>

static bool Correct;

struct Node {
  long Key, Value;
  int Length;
};

static inline __attribute__((always_inline)) int lengthOf(Node *Item) {
  return Item->Length;
}

__attribute__((noinline)) static int stale() {
  Node *volatile Item = new Node();
  if (!Correct)
    delete Item;
  int Length = lengthOf(Item);
  if (Correct)
    delete Item;
  return Length;
}

__attribute__((noinline)) static int inLibrary() {
  auto List = std::make_unique<std::vector<int>>(4);
  std::vector<int> *volatile Borrowed = List.get();
  if (!Correct)
    List.reset();
  Borrowed->push_back(1);
  return 0;
}

DEADBYTE_NO_CHECKS __attribute__((noinline)) static void
scribble(volatile char *At) {
  At[0] = 'h';
  At[1] = 'i';
}

static int spoiled() {
  char *Block = static_cast<char *>(malloc(20));
  scribble(Block + (Correct ? 18 : 21));
  free(Block);
  return 0;
}

__attribute__((noinline)) static int recurse(int Depth) {
  volatile int Result = Depth ? recurse(Depth - 1) : stale();
  return Result;
}

int main(int Argc, char **Argv) {
  Correct = Argc > 2;
  volatile int Status = 0;
  if (!strcmp(Argv[1], "stale"))
    Status = stale();
  if (!strcmp(Argv[1], "library"))
    Status = inLibrary();
  if (!strcmp(Argv[1], "spoiled"))
    Status = spoiled();
  if (!strcmp(Argv[1], "recursion"))
    Status = recurse(20);
  return Status;
}
