// A tagged value whose count lies before its object, with inline helpers that
// are not named like a retain and a release.
#include <stdlib.h>

struct header {
  long uses;
};
struct value {
  void *object;
  long tag;
};

static inline struct header *header_of(void *object) {
  return (struct header *)object - 1;
}

static inline struct value copy_value(struct value v) {
  if (v.tag)
    header_of(v.object)->uses++;
  return v;
}

static inline void finish_value(struct value v) {
  struct header *h = header_of(v.object);
  if (v.tag && --h->uses == 0)
    free(h);
}
