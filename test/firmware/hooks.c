// Options, and the firmware's own hooks.
// RUN: %firmware %t -O2 %s
// RUN: %board 0 %t | FileCheck %s --check-prefix=CLEAN --implicit-check-not=deadbyte
// CLEAN: uart: deadbyte: note: block #2 is allocated here
// CLEAN: uart: {"deadbyte":1,
// CLEAN: done

// Each fault is reported once, and the program goes on.
// RUN: %board 7 %t over > %t.log
// RUN: FileCheck %s --check-prefix=LOG < %t.log
// RUN: %deadbyte report %t.log %t | FileCheck %s
// LOG:     uart: deadbyte: overflow
// LOG-NOT: uart: deadbyte:
// LOG:     done
// LOG:     halt 23

// RUN: not %firmware %t.bad -DTYPO %s 2>&1 | grep 'undefined.*option_halt_on_eror'
#include "Inputs/cases.h"
#include <deadbyte.h>
#include <deadbyte_firmware.h>
#include <unistd.h>

DEADBYTE_SET_OPTION(halt_on_error, 0)
DEADBYTE_SET_OPTION(break_on_serial, 2)
DEADBYTE_SET_OPTION(fail_on_serial, 3)
#ifdef TYPO
DEADBYTE_SET_OPTION(halt_on_eror, 0)
#endif

static int Depth, Locks;
DEADBYTE_NO_CHECKS unsigned long deadbyte_lock(void) {
  ++Locks;
  return Depth++;
}
DEADBYTE_NO_CHECKS void deadbyte_unlock(unsigned long Saved) { Depth = Saved; }

void deadbyte_write(const char *Bytes, size_t Size) {
  static char Last = '\n';
  EXPECT(Depth);
  while (Size--) {
    if (Last == '\n')
      fputs("uart: ", stdout);
    if ((Last = *Bytes++) == '\n')
      putchar('\r');
    putchar(Last);
  }
}

void deadbyte_halt(int Status) {
  printf("halt %d\n", Status);
  _exit(7);
}

static _Alignas(8) char Records[4096];
static size_t Used;
void *deadbyte_get_memory(size_t Size) {
  Size = (Size + 7) & ~7;
  return Size > sizeof Records - Used ? NULL : Records + (Used += Size) - Size;
}
void deadbyte_put_memory(void *Memory) {}

int main(int Argc, char **Argv) {
  choose(Argc, Argv);
  volatile char *Bytes = malloc(4);
  EXPECT(malloc(1) && !malloc(1) && malloc(1));
#pragma nounroll
  for (int I = 0; I < 3; ++I)
    // CHECK: deadbyte: overflow
    // CHECK: main {{.*}}hooks.c:[[@LINE+1]]
    Sink = Bytes[3 + bug("over")];
  EXPECT(Locks && !Depth && Used);
  puts("done");
}
