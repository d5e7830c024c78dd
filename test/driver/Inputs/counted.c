#include <stdlib.h>

struct obj {
  int rc;
};
void hold(struct obj *o) { o->rc++; }
void drop(struct obj *o) {
  if (--o->rc == 0)
    free(o);
}

int main(void) {
  struct obj *Object = malloc(sizeof *Object);
  Object->rc = 1;
  hold(Object);
  drop(Object);
  drop(Object);
}
