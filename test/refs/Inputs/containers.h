struct queue {
  struct link *first;
};
void queue_push(struct queue *q, void *item);
void *queue_peek(struct queue *q);
void *queue_pop(struct queue *q);

void run_later(void (*run)(void *), void *data, void (*finish)(void *));
void run_pending(void);
