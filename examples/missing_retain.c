// A cache keeps a message without retaining it. Built plainly, the cached
// message later has some other message's length. deadbyte names the mistake.
#include <deadbyte.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct message {
  long refs;
  const char *text;
  size_t length;
};

static struct message *message_new(const char *text) {
  struct message *m = malloc(sizeof *m);
  m->refs = 1;
  m->text = text;
  m->length = strlen(text);
  return m;
}

DEADBYTE_RETAIN(message, object = m, count = refs)
static void message_retain(struct message *m) { m->refs++; }

DEADBYTE_RELEASE(message, object = m, count = refs)
static void message_release(struct message *m) {
  if (--m->refs == 0)
    free(m);
}

static void print(struct message *m) {
  message_retain(m);
  printf("received \"%s\", %zu bytes\n", m->text, m->length);
  message_release(m);
}

static struct message *cached;

static void remember(struct message *m) {
  cached = m; // The bug: message_retain(m) is missing.
}

int main(void) {
  setvbuf(stdout, NULL, _IOLBF, 0);
  struct message *greeting = message_new("hello");
  print(greeting);
  remember(greeting);
  message_release(greeting);

  struct message *reply = message_new("how are you?");
  print(reply);

  printf("the cached greeting has %zu bytes\n", cached->length);
  message_release(reply);
}
