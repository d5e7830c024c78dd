// A packet queue on a Cortex-M, with a missing retain: the queue keeps a packet
// that it holds no reference to. Define FIXED to add it.
#include <deadbyte.h>
#include <stdio.h>
#include <stdlib.h>

struct packet {
  int refs;
  int length;
};

DEADBYTE_RETAIN(packet, object = p, count = refs)
void packet_hold(struct packet *p) { ++p->refs; }

DEADBYTE_RELEASE(packet, object = p, count = refs)
void packet_drop(struct packet *p) {
  if (--p->refs == 0)
    free(p);
}

static struct packet *queued;

static void enqueue(struct packet *p) {
#ifdef FIXED
  packet_hold(p);
#endif
  queued = p;
}

static void receive(void) {
  struct packet *p = malloc(sizeof *p);
  *p = (struct packet){.refs = 1, .length = 64};
  enqueue(p);
  packet_drop(p);
}

static void transmit(void) {
  printf("sent %d bytes\n", queued->length);
  packet_drop(queued);
}

int main(void) {
  receive();
  transmit();
}
