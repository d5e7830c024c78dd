// Follows Duktape's source, and finds the places that point to an object, so
// that the study can tell which retain a release answers. It is used only for
// MUTANT_LOG, with an allocator that never uses an address twice.
#include <wchar.h>

static _Alignas(16) char arena[64 << 20];
static size_t arena_used;
static duk_heap *arena_heap;

static size_t *size_of(void *block) { return (size_t *)block - 1; }

static void *arena_alloc(void *unused, size_t size) {
  void *block = arena + arena_used + 8;
  arena_used += 8 + (size + 7) / 8 * 8;
  if (arena_used > sizeof arena)
    abort();
  *size_of(block) = size;
  if (!arena_heap)
    arena_heap = block;
  return block;
}

static void arena_free(void *unused, void *block) {
  if (block)
    memset(block, 0, *size_of(block));
}

static void *arena_realloc(void *unused, void *old, size_t size) {
  void *block = size ? arena_alloc(unused, size) : NULL;
  if (old && block)
    memcpy(block, old, size < *size_of(old) ? size : *size_of(old));
  arena_free(unused, old);
  return block;
}

duk_context *create_heap(void) {
  return mutant_log ? duk_create_heap(arena_alloc, arena_realloc, arena_free,
                                      NULL, NULL)
                    : duk_create_heap_default();
}

/// Whether the pointer at place is a link in one of the lists of all objects.
static int is_link(void *place, duk_heaphdr *object) {
  if (!DUK_HEAPHDR_IS_STRING(object))
    return (object->h_next && place == &object->h_next->h_prev) ||
           (object->h_prev && place == &object->h_prev->h_next);
  duk_hstring *string = (duk_hstring *)object;
  duk_hstring **link = arena_heap->strtable +
                       (DUK_HSTRING_GET_HASH(string) & arena_heap->st_mask);
  while (*link && *link != string)
    link = &(*link)->hdr.h_next;
  return place == link;
}

/// A value that is set to one of these keeps its old pointer.
static int is_emptied(void *place) {
  duk_tval *value = (duk_tval *)((char *)place - offsetof(duk_tval, v));
  return DUK_TVAL_IS_UNDEFINED(value) || DUK_TVAL_IS_NULL(value) ||
         DUK_TVAL_IS_UNUSED(value);
}

static void log_holders(const void *object) {
  wchar_t low = (wchar_t)(size_t)object, *end = (wchar_t *)(arena + arena_used);
  for (wchar_t *place = (wchar_t *)arena;
       (place = wmemchr(place, low, end - place)); place++)
    if ((size_t)place % 8 == 0 && *(void **)place == object &&
        !is_emptied(place) && !is_link(place, (duk_heaphdr *)object))
      fprintf(mutant_log, " %p", (void *)place);
}

__attribute__((constructor)) static void start_holders(void) {
  mutant_log_holders = log_holders;
}
