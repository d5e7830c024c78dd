"""generate.py SEED: prints a program that builds random graphs of blocks.

Its argument chooses a graph. It prints how many blocks and bytes it has lost,
which the generator knows from its own model of the graph.
"""

import random
import sys

GRAPHS = 25
PRELUDE = """\
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
static void **Table[64];
static void *volatile Globals[64];
static __thread void *volatile Locals[64];
static void *volatile *Stack;
static void *make(void *Arguments) {
  long *Index = Arguments;
  void **volatile Copies[16];
  Table[Index[0]] = calloc(1, Index[1]);
  for (int I = 0; I < 16; ++I)
    Copies[I] = Table[Index[0]];
  Locals[0] = Copies[3];
  return Copies[7];
}
static void onThread(long Index, long Size) {
  pthread_t Thread;
  pthread_create(&Thread, NULL, make, (long[]){Index, Size});
  pthread_join(Thread, NULL);
}
__attribute__((noinline, zero_call_used_regs("all"))) static void scrub(void) {
  volatile char Bytes[16384];
  for (unsigned I = 0; I < sizeof(Bytes); ++I)
    Bytes[I] = 0;
}"""


def print_graph(number, rng):
    count = rng.randint(1, 40)
    sizes = [rng.choice([32, 40, 100, 600, 5000, 70000, 2000000]) for _ in range(count)]
    print(f"__attribute__((noinline)) static void graph{number}(void) {{")
    for node, size in enumerate(sizes):
        if rng.random() < 0.2:
            print(f"  onThread({node}, {size});")
        else:
            print(f"  Table[{node}] = calloc(1, {size});")
    edges = {}
    for _ in range(rng.randint(0, 2 * count)):
        holder, target = rng.randrange(count), rng.randrange(count)
        slot = rng.choice([0, 1, sizes[holder] // 8 - 1])
        edges[holder, slot] = target
        offset = rng.choice([0, 0, 0, 8, 31])
        print(f"  Table[{holder}][{slot}] = (char *)Table[{target}] + {offset};")
    work = [node for node in range(count) if rng.random() < 0.2]
    for node in work:
        roots = rng.choice(["Globals", "Locals", "Stack"])
        print(f"  {roots}[{node}] = Table[{node}];")
    freed = {node for node in range(count) if rng.random() < 0.15}
    for node in sorted(freed):
        print(f"  free(Table[{node}]);")
    lost = set(range(count)) - freed
    while work:
        node = work.pop()
        if node in lost:
            lost.remove(node)
            work += [to for (holder, _), to in edges.items() if holder == node]
    print(f'  printf("{len(lost)} {sum(sizes[node] for node in lost)}\\n");\n}}')


print(PRELUDE)
generator = random.Random(int(sys.argv[1]))
for graph in range(GRAPHS):
    print_graph(graph, generator)
print(f"""\
static void (*Graphs[])(void) = {{{", ".join(f"graph{n}" for n in range(GRAPHS))}}};
int main(int Argc, char **Argv) {{
  if (Argc == 1)
    return printf("{GRAPHS}\\n") < 0;
  void *volatile Frame[64] = {{0}};
  Stack = Frame;
  Graphs[atoi(Argv[1])]();
  fflush(stdout);
  memset(Table, 0, sizeof(Table));
  scrub();
  exit(0);
}}""")
