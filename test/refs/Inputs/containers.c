// Containers that know nothing of counts, in a file of their own.
#include "containers.h"
#include <stdlib.h>

struct link {
  struct link *next;
  void *item;
};

void queue_push(struct queue *q, void *item) {
  struct link *added = malloc(sizeof *added);
  *added = (struct link){q->first, item};
  q->first = added;
}

void *queue_peek(struct queue *q) { return q->first->item; }

void *queue_pop(struct queue *q) {
  struct link *first = q->first;
  void *item = first->item;
  q->first = first->next;
  free(first);
  return item;
}

static struct task {
  void (*run)(void *);
  void (*finish)(void *);
  void *data;
} *pending;

void run_later(void (*run)(void *), void *data, void (*finish)(void *)) {
  pending = malloc(sizeof *pending);
  *pending = (struct task){run, finish, data};
}

void run_pending(void) {
  pending->run(pending->data);
  pending->finish(pending->data);
  free(pending);
}
