// Times the leak check: leaks SHAPE MILLIONS [lose]. Build it with deadbyte and
// with -fsanitize=leak. SHAPE is list, tree or table; the last two are
// shuffled.
#include <sanitizer/lsan_interface.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

struct Node {
  struct Node *Left;
  struct Node *Right;
  long Payload[2];
};

static void *volatile Root;
static void *volatile Extra;

static double now(void) {
  struct timespec Time;
  clock_gettime(CLOCK_MONOTONIC, &Time);
  return (double)Time.tv_sec + ((double)Time.tv_nsec / 1e9);
}

static void shuffle(struct Node **Nodes, long Count) {
  for (long I = Count - 1; I > 0; --I) {
    const long Other = lrand48() % I;
    struct Node *Moved = Nodes[I];
    Nodes[I] = Nodes[Other];
    Nodes[Other] = Moved;
  }
}

static void build(const char *Shape, long Count) {
  struct Node **Nodes = (struct Node **)malloc(Count * sizeof(*Nodes));
  for (long I = 0; I < Count; ++I)
    Nodes[I] = calloc(1, sizeof(struct Node));
  const int IsList = strcmp(Shape, "list") == 0;
  if (!IsList)
    shuffle(Nodes, Count);
  Root = (void *)Nodes;
  if (strcmp(Shape, "table") == 0)
    return;
  for (long I = 1; I < Count; ++I) {
    struct Node *Parent = Nodes[IsList ? I - 1 : (I - 1) / 2];
    *(I % 2 ? &Parent->Left : &Parent->Right) = Nodes[I];
  }
  Root = Nodes[0];
  free((void *)Nodes);
}

int main(int Argc, char **Argv) {
  if (Argc < 3)
    return 2;
  for (int I = 0; Argc > 3 && I < 10; ++I)
    Extra = malloc(1);
  build(Argv[1], strtol(Argv[2], NULL, 10) * 1000000);
  const double Start = now();
  const int Found = __lsan_do_recoverable_leak_check();
  printf("%.3f s, %s\n", now() - Start, Found ? "leaks" : "clean");
  return 0;
}

/// Spares the second check, at exit.
int __lsan_is_turned_off(void) {
  static int Calls;
  return Calls++;
}
