// A correct document store on Jansson. Each line that takes or gives up a
// reference is marked with + or - and the name of the reference's holder.
#include <jansson.h>
#include <stdio.h>
#include <string.h>

enum { SLOTS = 4, UNDO = 3 };

struct store {
  json_t *documents;
  json_t *defaults;
  json_t *recent[SLOTS];
  json_t *undo[UNDO];
  int undone;
};

struct cursor {
  json_t *rows;
  json_t *current;
  size_t at;
};

struct watcher {
  json_t *filter;
  json_t *last;
  long matches;
};

static void store_open(struct store *s, json_t *defaults) {
  memset(s, 0, sizeof *s);
  s->documents = json_object(); // +documents
  json_incref(defaults); // +defaults
  s->defaults = defaults;
}

static void store_close(struct store *s) {
  for (int i = 0; i < SLOTS; i++)
    json_decref(s->recent[i]); // -recent
  for (int i = 0; i < UNDO; i++)
    json_decref(s->undo[i]); // -undo
  json_decref(s->defaults); // -defaults
  json_decref(s->documents); // -documents
}

static void remember(struct store *s, int id, json_t *document) {
  json_t *old = s->recent[id % SLOTS];
  json_incref(document); // +recent
  s->recent[id % SLOTS] = document;
  json_decref(old); // -recent
}

static void save_for_undo(struct store *s, json_t *document) {
  json_t **slot = &s->undo[s->undone++ % UNDO];
  json_decref(*slot); // -undo
  json_incref(document); // +undo
  *slot = document;
}

static json_t *fetch(struct store *s, int id) {
  char key[16];
  snprintf(key, sizeof key, "%d", id);
  json_t *found = json_object_get(s->documents, key);
  if (!found)
    return NULL;
  json_incref(found); // +fetched
  remember(s, id, found);
  return found;
}

static void put(struct store *s, int id, json_t *document) {
  char key[16];
  snprintf(key, sizeof key, "%d", id);
  json_t *old = json_object_get(s->documents, key);
  if (old)
    save_for_undo(s, old);
  json_incref(document); // +stored
  json_object_set_new(s->documents, key, document); // -stored
}

static json_t *make_document(struct store *s, int id) {
  json_t *document = json_object(); // +made
  json_t *number = json_integer(id); // +number
  json_object_set(document, "id", number);
  json_decref(number); // -number
  json_t *tags = json_array(); // +tags
  for (int i = 0; i < id % 4; i++) {
    json_t *tag = json_sprintf("tag%d", i); // +tag
    json_array_append(tags, tag);
    json_decref(tag); // -tag
  }
  json_object_set(document, "tags", tags);
  json_decref(tags); // -tags
  json_t *owner = json_object_get(s->defaults, "owner");
  json_incref(owner); // +owner
  json_object_set_new(document, "owner", owner); // -owner
  return document;
}

static int validate(json_t *document) {
  json_incref(document); // +checked
  json_t *tags = json_object_get(document, "tags");
  if (json_array_size(tags) > 2) {
    json_decref(document); // -checked
    return 0;
  }
  int valid = json_is_integer(json_object_get(document, "id"));
  json_decref(document); // -checked
  return valid;
}

static void notify(struct watcher *w, json_t *document) {
  json_t *owner = json_object_get(document, "owner");
  if (!json_equal(owner, w->filter))
    return;
  w->matches++;
  json_decref(w->last); // -last
  json_incref(document); // +last
  w->last = document;
}

static void insert(struct store *s, struct watcher *w, int id) {
  json_t *document = make_document(s, id); // +made
  if (!validate(document)) {
    json_decref(document); // -made
    return;
  }
  put(s, id, document);
  notify(w, document);
  json_decref(document); // -made
}

static void update(struct store *s, int id, const char *text) {
  json_t *old = fetch(s, id); // +fetched
  if (!old)
    return;
  json_t *patch = json_loads(text, 0, NULL); // +patch
  if (!json_is_object(patch)) {
    json_decref(patch); // -patch
    json_decref(old); // -fetched
    return;
  }
  json_t *copy = json_copy(old); // +copy
  json_object_update(copy, patch);
  put(s, id, copy);
  json_decref(copy); // -copy
  json_decref(patch); // -patch
  json_decref(old); // -fetched
}

static json_t *select_tagged(struct store *s, int count) {
  json_t *rows = json_array(); // +rows
  for (int id = 0; id < count; id++) {
    json_t *document = fetch(s, id); // +fetched
    if (json_array_size(json_object_get(document, "tags")))
      json_array_append(rows, document);
    json_decref(document); // -fetched
  }
  return rows;
}

static void cursor_open(struct cursor *c, json_t *rows) {
  json_incref(rows); // +cursor
  *c = (struct cursor){rows, NULL, 0};
}

static int cursor_next(struct cursor *c) {
  json_decref(c->current); // -current
  c->current = json_array_get(c->rows, c->at++);
  json_incref(c->current); // +current
  return c->current != NULL;
}

static void cursor_close(struct cursor *c) {
  json_decref(c->current); // -current
  json_decref(c->rows); // -cursor
}

static json_t *project(json_t *document, const char *field) {
  json_t *value = json_object_get(document, field);
  json_incref(value); // +projected
  return value;
}

static long sum_ids(struct store *s, int count, size_t limit) {
  struct cursor c;
  json_t *rows = select_tagged(s, count); // +rows
  cursor_open(&c, rows);
  json_decref(rows); // -rows
  long sum = 0;
  while (c.at < limit && cursor_next(&c)) {
    json_t *id = project(c.current, "id"); // +projected
    sum += json_integer_value(id);
    json_decref(id); // -projected
  }
  cursor_close(&c);
  return sum;
}

static size_t export_all(struct store *s) {
  json_t *envelope = json_object(); // +envelope
  json_incref(s->documents); // +exported
  json_object_set_new(envelope, "documents", s->documents); // -exported
  size_t size = json_dumpb(envelope, NULL, 0, JSON_COMPACT);
  json_decref(envelope); // -envelope
  return size;
}

__attribute__((noinline)) static long session(int count) {
  struct store s;
  struct watcher w = {0};
  json_t *defaults = json_pack("{s:s}", "owner", "ada"); // +config
  w.filter = json_string("ada"); // +filter
  store_open(&s, defaults);
  json_decref(defaults); // -config
  long sum = 0;
  for (int id = 0; id < count; id++) {
    insert(&s, &w, id);
    if (id % 3 == 0)
      update(&s, id / 2, id % 2 ? "{\"seen\": 1}" : "[1]");
    if (id % 8 == 7)
      sum += sum_ids(&s, id, id % 16 == 7 ? 2 : 100);
  }
  sum += export_all(&s) + w.matches;
  json_decref(w.last); // -last
  json_decref(w.filter); // -filter
  store_close(&s);
  return sum;
}

int main(void) { printf("%ld\n", session(24) + session(9)); }
