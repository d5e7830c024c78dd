// Counts of every shape, the names that a report gives them, and the options of
// the trace.
// RUN: %firmware %t -O2 %s
// RUN: %board 0 %t | count 0
// RUN: %board 23 %t wide > %t.log
// RUN: %deadbyte report %t.log %t | FileCheck %s --check-prefix=WIDE
// RUN: %board 23 %t field | grep 'over-release: release of an object whose count is already 0'
// RUN: %board 23 %t biased | grep 'over-release: release of an object whose count is already 0'
// RUN: %board 23 %t watched | grep 'over-release: release of an object whose count is already 0'
// RUN: %board 23 %t unheld | grep 'over-release: release of an object whose count is already 0'
// RUN: %board 23 %t mortal | grep 'over-release: release of the last reference to a static'

// RUN: %firmware %t.trace -O2 -DTRACE %s
// RUN: %board 0 %t.trace | FileCheck %s --check-prefix=TRACE --implicit-check-not=objtrace
// TRACE:      objtrace A 0x{{[0-9a-f]+}} 0 malloc #1 0x
// TRACE-NEXT: objtrace R 0x{{[0-9a-f]+}} 2 wide:"café"_cup #1 0x
// TRACE-NEXT: objtrace r 0x{{[0-9a-f]+}} 1 wide:"café"_cup #1 0x
// TRACE-NEXT: objtrace r 0x{{[0-9a-f]+}} 0 wide:"café"_cup #1 0x
// TRACE-NEXT: objtrace F 0x{{[0-9a-f]+}} 0 wide:"café"_cup #1 0x

// RUN: %firmware %t.scheme -O2 -DSCHEME %s
// RUN: %board 0 %t.scheme | FileCheck %s --check-prefix=SCHEME --implicit-check-not=objtrace
// SCHEME:      objtrace R 0x{{[0-9a-f]+}} 2 watched #3 0x
// SCHEME-NEXT: objtrace r 0x{{[0-9a-f]+}} 1 watched #3 0x
#include "Inputs/cases.h"
#include <deadbyte.h>
#include <deadbyte_firmware.h>
#include <stdint.h>

#ifdef TRACE
DEADBYTE_SET_OPTION(trace, "heap")
DEADBYTE_SET_OPTION(trace_serial, 1)
#endif
#ifdef SCHEME
DEADBYTE_SET_OPTION(trace, "refs")
DEADBYTE_SET_OPTION(trace_scheme, "watched")
DEADBYTE_SET_OPTION(trace_min_count, 2)
#endif

struct wide {
  const char *name;
  int64_t rc;
};
DEADBYTE_RETAIN(wide, object = o, count = rc, type_name = name, immortal = -1)
static void hold(struct wide *o) { o->rc += o->rc != -1; }
DEADBYTE_RELEASE(wide, object = o, count = rc, type_name = name, immortal = -1)
static void drop(struct wide *o) {
  if (o->rc != -1 && !--o->rc)
    free(o);
}

struct field {
  uint64_t other : 28, rc : 10;
};
DEADBYTE_RELEASE(field, object = o, count = rc)
static void dropField(struct field *o) { --o->rc; }

struct biased {
  int spare;
};
DEADBYTE_RELEASE(biased, object = o, count = spare, bias = 1)
static void dropBiased(struct biased *o) { --o->spare; }

struct pinned {
  int rc;
};
DEADBYTE_RELEASE(pinned, object = o, count = rc, immortal = 1)
static void dropPinned(struct pinned *o) {}

struct watched {
  DEADBYTE_WATCH(watched) int8_t uses;
};

struct plain {
  DEADBYTE_WATCH(plain) int uses;
};

int main(int Argc, char **Argv) {
  choose(Argc, Argv);
  // WIDE: deadbyte: release-after-free
  // WIDE: allocated by {{.*}}counts.c:[[@LINE+5]]
  // WIDE: references ({{.*}}"café" cup
  // WIDE: +1 {{.*}}counts.c:[[@LINE+3]]
  // WIDE: op\code:7
  // WIDE: suspect
  struct wide *Cup = malloc(sizeof *Cup);
  *Cup = (struct wide){"\"café\" cup", 1};
  hold(Cup);
  drop(Cup);
  deadbyte_set_context("op\\code", 7);
  if (bug("wide"))
    drop(Cup);
  deadbyte_set_context(NULL, 0);
  drop(Cup);

  static struct wide Fixed[] = {{"immortal", -1}, {"mortal", 1}};
  drop(&Fixed[bug("mortal")]);
  drop(&Fixed[0]);

  struct field *Bits = malloc(sizeof *Bits);
  *Bits = (struct field){0xFFFFFFF, 256};
  for (int I = 0; I < 256 + bug("field"); ++I)
    dropField(Bits);
  free(Bits);

  volatile struct watched *Cell = malloc(sizeof *Cell);
  Cell->uses = 1;
  ++Cell->uses;
  for (int I = 0; I < 2 + bug("watched"); ++I)
    --Cell->uses;
  free((void *)Cell);

  struct plain *Fresh = calloc(1, sizeof *Fresh);
  if (!bug("unheld"))
    ++Fresh->uses;
  if (--Fresh->uses == 0)
    free(Fresh);

  struct biased *Spare = malloc(sizeof *Spare);
  Spare->spare = 1;
  for (int I = 0; I < 2 + bug("biased"); ++I)
    dropBiased(Spare);
  free(Spare);

  static struct pinned Pinned = {1};
  dropPinned(&Pinned);
}
