// With "release", show drops a reference that it never took. With "cycle", two
// objects keep each other alive. With anything else, all is well.
#include <deadbyte.h>
#include <stdlib.h>
#include <string.h>

struct obj {
  long rc;
  struct obj *peer;
  int len;
};

static const char *bug;

static struct obj *obj_new(void) {
  struct obj *o = calloc(1, sizeof *o);
  o->rc = 1;
  return o;
}

DEADBYTE_RETAIN(obj, object = o, count = rc)
static void obj_retain(struct obj *o) { o->rc++; }

DEADBYTE_RELEASE(obj, object = o, count = rc)
static void obj_release(struct obj *o) {
  if (--o->rc > 0)
    return;
  if (o->peer)
    obj_release(o->peer);
  free(o);
}

static int peek(struct obj *o) {
  obj_retain(o);
  int len = o->len;
  obj_release(o);
  return len;
}

static void show(struct obj *o) {
  o->len = peek(o) + 1;
  if (strcmp(bug, "release") == 0)
    obj_release(o);
}

static void attach(struct obj *from, struct obj *to) {
  obj_retain(to);
  from->peer = to;
}

static void pair_up(void) {
  struct obj *parent = obj_new(), *child = obj_new();
  attach(parent, child);
  if (strcmp(bug, "cycle") == 0)
    attach(child, parent);
  obj_release(child);
  obj_release(parent);
}

int main(int argc, char **argv) {
  bug = argv[1];
  pair_up();
  struct obj *item = obj_new();
  struct obj *cache = item;
  obj_retain(cache);
  for (int i = 0; i < 4; i++)
    peek(item);
  show(item);
  peek(item);
  obj_release(item);
  int len = cache->len;
  obj_release(cache);
  return len - 1;
}
