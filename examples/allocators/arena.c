// A bump arena that is reset for each request, described by annotations. Run it
// with any argument to keep a name from one request to the next.
#include <deadbyte.h>
#include <stdio.h>
#include <string.h>

struct arena {
  size_t used;
  _Alignas(16) char bytes[4096];
};

DEADBYTE_ALLOC(arena, mode = replace, pool = a, size = n)
static void *arena_alloc(struct arena *a, size_t n) {
  n = (n + 15) & ~(size_t)15;
  if (n > sizeof a->bytes - a->used)
    return NULL;
  a->used += n;
  return a->bytes + a->used - n;
}

DEADBYTE_RESET(arena, pool = a)
static void arena_reset(struct arena *a) { a->used = 0; }

static char *copy(struct arena *a, const char *text) {
  return strcpy(arena_alloc(a, strlen(text) + 1), text);
}

int main(int argc, char **argv) {
  static struct arena request;
  char *first = copy(&request, "ada");
  arena_reset(&request);
  char *second = copy(&request, "bob");
  printf("hello, %s\n", argc > 1 ? first : second);
}
