// A correct job scheduler on GObject and GIO. Each line that takes or gives up
// a reference is marked with + or - and the name of the reference's holder.
#include <gio/gio.h>
#include <stdio.h>

typedef struct {
  GObject parent;
  GObject *owner;
  GCancellable *cancel;
  GObject *needs;
  int cost;
} Job;
typedef GObjectClass JobClass;
G_DEFINE_TYPE(Job, job, G_TYPE_OBJECT)

typedef struct {
  GQueue waiting;
  GPtrArray *finished;
  GListStore *shown;
  Job *running;
  Job *slowest;
  long work;
} Scheduler;

static void job_dispose(GObject *self) {
  Job *job = (Job *)self;
  g_object_unref(job->owner); // -owner
  g_object_unref(job->cancel); // -cancel
  if (job->needs)
    g_object_unref(job->needs); // -needs
  G_OBJECT_CLASS(job_parent_class)->dispose(self);
}

static void job_class_init(JobClass *class) { class->dispose = job_dispose; }
static void job_init(Job *job) { job->cost = 1; }

static Job *job_new(GObject *owner, GCancellable *cancel, int cost) {
  Job *job = g_object_new(job_get_type(), NULL); // +job
  g_object_ref(owner); // +owner
  job->owner = owner;
  job->cost = cost;
  g_object_ref(cancel); // +cancel
  job->cancel = cancel;
  return job;
}

static void job_set_needs(Job *job, Job *other) {
  g_object_ref(other); // +needs
  if (job->needs)
    g_object_unref(job->needs); // -needs
  job->needs = G_OBJECT(other);
}

static GObject *job_dup_owner(Job *job) {
  g_object_ref(job->owner); // +duplicate
  return job->owner;
}

static void enqueue(Scheduler *s, Job *job) {
  g_object_ref(job); // +queued
  g_queue_push_tail(&s->waiting, job);
}

static void drop_finished(gpointer job) {
  g_object_unref(job); // -finished
}

static void finish(Scheduler *s, Job *job) {
  g_object_ref(job); // +finished
  g_ptr_array_add(s->finished, job);
  if (s->finished->len > 4)
    g_ptr_array_remove_index(s->finished, 0);
  if (s->slowest && s->slowest->cost >= job->cost)
    return;
  if (s->slowest)
    g_object_unref(s->slowest); // -slowest
  g_object_ref(job); // +slowest
  s->slowest = job;
}

static gboolean charge(Scheduler *s, Job *job) {
  GObject *owner = job_dup_owner(job); // +duplicate
  if (g_object_get_data(owner, "blocked")) {
    g_object_unref(owner); // -duplicate
    return FALSE;
  }
  s->work += job->cost;
  g_object_unref(owner); // -duplicate
  return TRUE;
}

static long read_input(Job *job) {
  char text[8];
  GInputStream *raw = g_memory_input_stream_new_from_data("abcdefgh", 8, NULL); // +raw
  GInputStream *buffered = g_buffered_input_stream_new(raw); // +buffered
  g_object_unref(raw); // -raw
  long size = g_input_stream_read(buffered, text, job->cost % 8, NULL, NULL);
  g_object_unref(buffered); // -buffered
  return size;
}

static void run(Scheduler *s, Job *job) {
  g_object_ref(job); // +running
  s->running = job;
  if (charge(s, job)) {
    s->work += read_input(job);
    finish(s, job);
  }
  g_object_unref(s->running); // -running
  s->running = NULL;
}

static void run_next(Scheduler *s) {
  Job *job = g_queue_pop_head(&s->waiting);
  if (g_cancellable_is_cancelled(job->cancel)) {
    g_object_unref(job); // -queued
    return;
  }
  run(s, job);
  g_object_unref(job); // -queued
}

static gboolean run_when_idle(gpointer job) {
  ((Job *)job)->cost++;
  return G_SOURCE_REMOVE;
}

static void drop_idle(gpointer job) {
  g_object_unref(job); // -idle
}

static void defer(Job *job) {
  g_object_ref(job); // +idle
  g_idle_add_full(G_PRIORITY_DEFAULT, run_when_idle, job, drop_idle);
}

static long total_shown(Scheduler *s) {
  long total = 0;
  for (guint i = 0; i < g_list_model_get_n_items(G_LIST_MODEL(s->shown)); i++) {
    Job *job = g_list_model_get_item(G_LIST_MODEL(s->shown), i); // +item
    total += job->cost;
    g_object_unref(job); // -item
  }
  return total;
}

static void submit_batch(Scheduler *s, GObject *user, int batch) {
  GCancellable *cancel = g_cancellable_new(); // +batch
  Job *previous = NULL;
  for (int i = 0; i < 4; i++) {
    Job *job = job_new(user, cancel, batch * 3 + i); // +job
    if (previous) {
      job_set_needs(job, previous);
      if (i == 3)
        job_set_needs(job, (Job *)previous->needs);
      g_object_unref(previous); // -previous
    }
    g_object_ref(job); // +previous
    previous = job;
    enqueue(s, job);
    if (i == 1)
      defer(job);
    if (i == 2)
      g_list_store_append(s->shown, job);
    g_object_unref(job); // -job
  }
  g_object_unref(previous); // -previous
  if (batch % 4 == 3)
    g_cancellable_cancel(cancel);
  g_object_unref(cancel); // -batch
}

__attribute__((noinline)) static long day(int batches) {
  Scheduler s = {G_QUEUE_INIT, g_ptr_array_new_with_free_func(drop_finished)};
  s.shown = g_list_store_new(job_get_type()); // +shown
  for (int batch = 0; batch < batches; batch++) {
    GObject *user = g_object_new(G_TYPE_OBJECT, NULL); // +user
    g_object_set_data(user, "blocked", GINT_TO_POINTER(batch % 5 == 2));
    submit_batch(&s, user, batch);
    g_object_unref(user); // -user
    while (s.waiting.length > 2)
      run_next(&s);
    while (g_main_context_iteration(NULL, FALSE))
      s.work++;
    s.work += total_shown(&s);
  }
  for (Job *left; (left = g_queue_pop_head(&s.waiting));)
    g_object_unref(left); // -queued
  g_object_unref(s.slowest); // -slowest
  g_object_unref(s.shown); // -shown
  g_ptr_array_free(s.finished, TRUE);
  return s.work;
}

int main(void) { printf("%ld\n", day(9) + day(3)); }
