// Tells which retain each release of Duktape answers. Every word of the heap and
// the stack has a mark, which is copied with it: the line of the retain that its
// pointer stands for. Unoptimised code reports each load and store to the hooks
// of -fsanitize-coverage here. A release answers the mark on its operand.
#include <duktape.h>
#include <stdlib.h>
#include <string.h>

enum { HeapWords = 8 << 20, StackWords = 1 << 20, Recent = 16, Near = 100 };

/// No address is used twice.
static void *arena[HeapWords];
static size_t arena_used;
static void **stack_top;
static int heap_marks[HeapWords], stack_marks[StackWords];

/// For each object, the mark with which its pointer was last loaded, and a
/// retain whose pointer has yet to be stored, with its frame.
static struct object {
  int loaded, waiting;
  void *frame;
} objects[HeapWords];

/// The latest pointers put into the heap that no retain has claimed.
static struct store {
  void **place;
  void *frame;
  long time;
} stores[Recent], under_way;
static long now, store_count;

static int is_in_heap(const void *place) {
  return (size_t)((void **)place - arena) < HeapWords;
}

static struct object *object_at(const void *pointer) {
  return is_in_heap(pointer) ? &objects[(void **)pointer - arena] : NULL;
}

static int *mark_of(void **place) {
  if (is_in_heap(place))
    return &heap_marks[place - arena];
  size_t below = stack_top - place;
  return below - 1 < StackWords ? &stack_marks[StackWords - below] : NULL;
}

static void note_store(struct store made) {
  struct object *object = object_at(*made.place);
  if (!object || !is_in_heap(made.place))
    return;
  if (object->waiting && object->frame == made.frame)
    *mark_of(made.place) = object->waiting;
  else
    stores[store_count++ % Recent] = made;
  object->waiting = 0;
}

/// A store's hook comes before it, so its value is seen at the next hook.
static void finish_store(void) {
  ++now;
  if (under_way.place && object_at(*under_way.place)) {
    *mark_of(under_way.place) = object_at(*under_way.place)->loaded;
    note_store(under_way);
  }
  under_way.place = NULL;
}

void __sanitizer_cov_load8(void **place) {
  finish_store();
  if (mark_of(place) && object_at(*place))
    object_at(*place)->loaded = *mark_of(place);
}

void __sanitizer_cov_store8(void **place) {
  finish_store();
  if (mark_of(place))
    under_way = (struct store){place, __builtin_frame_address(1), now};
}

/// A function starts, in a frame that others have had before.
void __sanitizer_cov_trace_pc(void) {
  finish_store();
  for (int i = 0; i < Recent; ++i)
    if (stores[i].frame == __builtin_frame_address(1))
      stores[i].place = NULL;
}

#define IGNORE(size)                                                           \
  void __sanitizer_cov_load##size(void *place) {}                              \
  void __sanitizer_cov_store##size(void *place) {}
IGNORE(1) IGNORE(2) IGNORE(4) IGNORE(16)

void *follow_copy(void *to, const void *from, size_t bytes) {
  finish_store();
  size_t words = bytes / sizeof(void *);
  memmove(to, from, bytes);
  if (mark_of(to) && mark_of((void **)from))
    memmove(mark_of(to), mark_of((void **)from), words * sizeof(int));
  // One tagged value, whose pointer is its second word.
  if (words == 2)
    note_store((struct store){(void **)to + 1, __builtin_frame_address(1), now});
  return to;
}

/// A retain is for a pointer that its function has just stored, or else for the
/// next that it stores. Returns the line that a release answers, or the mark on
/// the operand of a retain that has to wait.
int follow_change(int line, char sign, const void *pointer, void *frame) {
  finish_store();
  struct object *object = object_at(pointer);
  int waiting = object->frame == frame ? object->waiting : 0;
  object->waiting = 0;
  if (sign == '-')
    return waiting ? waiting : object->loaded;
  for (long i = store_count - Recent; i < store_count; ++i) {
    struct store *each = &stores[(i + Recent) % Recent];
    if (each->place && *each->place == pointer && each->frame == frame &&
        now - each->time < Near) {
      *mark_of(each->place) = line;
      each->place = NULL;
      return 0;
    }
  }
  *object = (struct object){object->loaded, line, frame};
  return object->loaded;
}

static void *arena_alloc(void *unused, size_t size) {
  void **block = arena + arena_used + 1;
  arena_used += 1 + (size + 7) / 8;
  if (arena_used > HeapWords)
    abort();
  block[-1] = (void *)size;
  return block;
}

static void *arena_realloc(void *unused, void *old, size_t size) {
  void *block = size ? arena_alloc(unused, size) : NULL;
  size_t old_size = old ? ((size_t *)old)[-1] : 0;
  if (old && block)
    follow_copy(block, old, size < old_size ? size : old_size);
  return block;
}

static void arena_free(void *unused, void *block) {}

duk_context *follow_heap(void) {
  stack_top = __builtin_frame_address(1);
  return duk_create_heap(arena_alloc, arena_realloc, arena_free, NULL, NULL);
}
