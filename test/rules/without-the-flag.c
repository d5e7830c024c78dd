// Without deadbyte, its header and annotations change no byte of an object.
// RUN: %clang -O2 -I%root/include -c %s -o %t.plain.o
// RUN: %clang -O2 -I%root/include -c %s -o %t.annotated.o -DANNOTATED -Wall -Wextra -Wpedantic -Werror
// RUN: cmp %t.plain.o %t.annotated.o
// RUN: %clangxx -x c++ -I%root/include -c %s -o %t.plain.o
// RUN: %clangxx -x c++ -I%root/include -c %s -o %t.annotated.o -DANNOTATED -Wall -Wextra -Werror
// RUN: cmp %t.plain.o %t.annotated.o
// RUN: %deadbyte_cxx -x c++ -c %s -o %t.annotated.o -DANNOTATED -Wall -Wextra -Werror
// RUN: not cmp %t.plain.o %t.annotated.o
#ifdef ANNOTATED
#include <deadbyte.h>
#define MAYBE(...) __VA_ARGS__
#else
#define MAYBE(...)
#endif

struct obj {
  MAYBE(DEADBYTE_WATCH(obj)) int rc;
  MAYBE(DEADBYTE_WEAK_LINK(obj)) struct obj *next;
};

MAYBE(DEADBYTE_RETAIN(obj, object=o, count=rc)) void hold(struct obj *o) { ++o->rc; }
MAYBE(DEADBYTE_RELEASE(obj, object=o)) void drop(struct obj *o) { --o->rc; }
MAYBE(DEADBYTE_CREATE(obj, object=result)) struct obj *make(void);
MAYBE(DEADBYTE_DESTROY(obj, object=o)) void end(struct obj *o);
MAYBE(DEADBYTE_RETURNS(obj, reference=borrowed)) struct obj *peek(void);
MAYBE(DEADBYTE_STEALS(obj, object=o)) void give(struct obj *o);
MAYBE(DEADBYTE_TEARDOWN(obj) DEADBYTE_AUDIT(obj) DEADBYTE_SWEEP(obj)) void finish(void);
MAYBE(DEADBYTE_COLLECT(obj) DEADBYTE_IGNORE(obj)) void sweep(void);
MAYBE(DEADBYTE_TRAVERSE(obj) DEADBYTE_VISIT(obj, object=o)) void mark(struct obj *o);
MAYBE(DEADBYTE_CREATE(h, pool=result, parent=p)) void *open(void *p);
MAYBE(DEADBYTE_ALLOC(h, size=a * b, pool=p, zeroed)) void *get(void *p, int a, int b);
MAYBE(DEADBYTE_REALLOC(h, ptr=b, size=n, zero=keeps)) void *grow(void *b, int n);
MAYBE(DEADBYTE_FREE(h, ptr=b, budget={blocks: 4})) void put(void *b);
MAYBE(DEADBYTE_SIZE_OF(h, ptr=b)) int measure(void *b);
MAYBE(DEADBYTE_MOVE(h, ptr=b, to=p)) void adopt(void *p, void *b);
MAYBE(DEADBYTE_RESET(h, pool=p)) void clear(void *p);
MAYBE(DEADBYTE_WALKER(h, pool=p)) void visit(void *p);
MAYBE(DEADBYTE_DESTROY(h, pool=p)) void shut(void *p);

MAYBE(DEADBYTE_NO_CHECKS) int use(struct obj *o) {
  MAYBE(deadbyte_describe(o); deadbyte_set_context("use", 1);)
  hold(o);
  return o->rc;
}
