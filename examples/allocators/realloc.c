// One function that allocates, resizes and frees, and is only ever called
// through a pointer, as Lua's lua_Alloc is. It keeps a free list for each size.
// Run it with any argument to use a pointer from before a resize.
#include <stdio.h>
#include <string.h>

enum { STEP = 16, CLASSES = 16 };

struct heap {
  void *free[CLASSES];
  size_t used;
  _Alignas(STEP) char bytes[4096];
};

static size_t class_of(size_t size) { return (size + STEP - 1) / STEP; }

static void *heap_realloc(void *ud, void *ptr, size_t osize, size_t nsize) {
  struct heap *h = ud;
  size_t class = class_of(nsize);
  void *block = NULL;
  if (ptr && class == class_of(osize))
    return ptr;
  if (class >= CLASSES)
    return NULL;
  if (h->free[class]) {
    block = h->free[class];
    h->free[class] = *(void **)block;
  } else if (class) {
    if (class * STEP > sizeof h->bytes - h->used)
      return NULL;
    block = h->bytes + h->used;
    h->used += class * STEP;
  }
  if (ptr) {
    if (block)
      memcpy(block, ptr, osize < nsize ? osize : nsize);
    *(void **)ptr = h->free[class_of(osize)];
    h->free[class_of(osize)] = ptr;
  }
  return block;
}

int main(int argc, char **argv) {
  static struct heap heap;
  void *(*volatile alloc)(void *, void *, size_t, size_t) = heap_realloc;
  int *stack = alloc(&heap, NULL, 0, 2 * sizeof(int));
  int *top = &stack[1];
  *top = 42;
  stack = alloc(&heap, stack, 2 * sizeof(int), 4 * sizeof(int));
  printf("top is %d\n", argc > 1 ? *top : stack[1]);
  alloc(&heap, stack, 4 * sizeof(int), 0);
}
