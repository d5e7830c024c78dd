// A census hears how the process ended, and judges its leaks itself.
// RUN: %deadbyte_cc -O2 %s -o %t
// RUN: %deadbyte run -- %run %t in_daemon 24 control 2>&1 | FileCheck %s --check-prefix=DAEMON
// RUN: not %deadbyte run -- %run %t in_daemon 24 bug 2>&1 | grep 'lost_bytes=24'
// RUN: not %deadbyte run -- sh -c '%run %t lost 24 bug; echo status $?' 2>&1 | FileCheck %s --check-prefix=LOST
// RUN: not %deadbyte run -- %run %t paused 24 bug 2>&1 | grep '__lsan_disable hid a block'
// RUN: %deadbyte run -- %run %t paused 24 control
#include "Inputs/leaks.h"
#include <sanitizer/lsan_interface.h>

static void *volatile Global;

// LOST: status 0
// LOST: deadbyte: leak: 24 bytes
CASE(lost) { Global = fresh(Size, Bug); }

// DAEMON: CENSUS pids=2
CASE(in_daemon) {
  daemon(0, 0);
  lost(Size, Bug);
}

CASE(paused) {
  __lsan_disable();
  lost(Size, Bug);
  __lsan_enable();
}
