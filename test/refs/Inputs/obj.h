// A counted object whose retain and release are annotated static functions.
#include "cases.h"
#include <deadbyte.h>
#include <stdio.h>
#include <stdlib.h>

struct obj {
  int rc;
  struct obj *next;
  int len;
};

DEADBYTE_RETAIN(obj, object=o, count=rc)
static struct obj *obj_retain(struct obj *o) {
  if (o)
    __atomic_fetch_add(&o->rc, 1, __ATOMIC_RELAXED);
  return o;
}

DEADBYTE_RELEASE(obj, object=o, count=rc)
static void obj_release(struct obj *o) {
  if (o && __atomic_fetch_sub(&o->rc, 1, __ATOMIC_ACQ_REL) == 1) {
    obj_release(o->next);
    free(o);
  }
}

static struct obj *obj_new(void) {
  struct obj *o = calloc(1, sizeof *o);
  o->rc = 1;
  return o;
}
