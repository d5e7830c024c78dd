// A program that goes on through many faults is served by one tool that stays.
// Each report is out before the program goes on, and it sees nothing of the tool.
// REQUIRES: native
// RUN: %deadbyte_cc -w %s -o %t
// RUN: printf '#!/bin/sh\necho $$ >> %t.starts\nexec %deadbyte "$@"\n' > %t.tool && chmod +x %t.tool
// DEFINE: %{options} = DEADBYTE_OPTIONS=halt_on_error=0:report_timeout_s=5:report_tool=%t.tool
// DEFINE: %{go} = rm -f %t.starts && env STARTS=%t.starts %{options} %status 23 %t
// RUN: %t correct 2>&1 | count 0
//
// RUN: %{go} plain 2>&1 | FileCheck %s --check-prefixes=CHECK,SAME --implicit-check-not=deadbyte:
// RUN: count 3 < %t.starts
//
// The tool would become the child of a program that adopts orphans.
// RUN: %{go} adopting 2>&1 | FileCheck %s --check-prefixes=CHECK,SAME --implicit-check-not=deadbyte:
//
// RUN: %{go} killed 2>&1 | FileCheck %s --check-prefixes=CHECK,SAME --implicit-check-not=deadbyte:
// RUN: count 4 < %t.starts
//
// RUN: %{go} forked 2>&1 | FileCheck %s --check-prefixes=CHECK,FORKED --implicit-check-not=deadbyte:
// RUN: %{go} redirected 2>&1 | FileCheck %s --check-prefixes=CHECK,PIPED --implicit-check-not=deadbyte:
//
// RUN: rm %t.starts && env STARTS=%t.starts %{options}:report_timeout_s=2 %status 23 %t stopped 2>&1 \
// RUN:   | FileCheck %s --check-prefixes=CHECK,RAW
//
// RUN: env TERM=xterm NO_COLOR= %{options} %python %S/Inputs/on_terminal.py %t plain \
// RUN:   | grep 'ESC.*use-after-free' | count 6
#define _GNU_SOURCE
#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static int Correct, Signals;
static volatile char Sink, *volatile Block;
static void countSignal(int Signal) { ++Signals; }

#define FAULT(Number)                                                          \
  Block = malloc(Number);                                                      \
  Correct ? (void)0 : free((char *)Block);                                     \
  errno = EDOM;                                                                \
  Sink = Block[0];                                                             \
  assert(errno == EDOM);                                                       \
  Correct ? free((char *)Block) : (void)dprintf(1, "after %d\n", Number)

/// Returns a descriptor that is readable once the latest tool has ended.
static int signalTool(int Signal) {
  FILE *Starts = fopen(getenv("STARTS"), "r");
  int Tool = 0;
  while (fscanf(Starts, "%d", &Tool) == 1)
    ;
  fclose(Starts);
  const int Handle = syscall(SYS_pidfd_open, Tool, 0);
  assert(Handle >= 0 && kill(Tool, Signal) == 0);
  return Handle;
}

static void fifth(void) { FAULT(5); }

int main(int Argc, char **Argv) {
#define IS(Name) (strcmp(Argv[1], Name) == 0)
  Correct = IS("correct");
  signal(SIGCHLD, countSignal);
  prctl(PR_SET_CHILD_SUBREAPER, IS("adopting"));
  const int Lowest = dup(0);
  close(Lowest);
  // CHECK: deadbyte: use-after-free: {{.*}} 1-byte block
  // CHECK: after 1
  // CHECK: deadbyte: use-after-free: {{.*}} 2-byte block
  // CHECK: after 2
  // CHECK: deadbyte: use-after-free: {{.*}} 3-byte block
  // CHECK: after 3
  FAULT(1);
  FAULT(2);
  FAULT(3);
  // Two addresses in the code, but one place in the source.
  // CHECK: deadbyte: use-after-free: {{.*}} 4-byte block
  // CHECK: many-faults.c:[[@LINE+3]]
  // CHECK: after 4
#define TWICE(Statement) Statement; Statement
  TWICE(FAULT(4));
  assert(!Signals && waitpid(-1, NULL, __WALL | WNOHANG) < 0 && errno == ECHILD);
  assert(dup(0) == Lowest);

  if (IS("killed"))
    poll(&(struct pollfd){signalTool(SIGKILL), POLLIN}, 1, -1);
  // RAW:      deadbyte: use-after-free: {{.*}} 5-byte block
  // RAW-NEXT: {"deadbyte":1,
  if (IS("stopped"))
    signalTool(SIGSTOP);
  // FORKED-COUNT-2: deadbyte: use-after-free: {{.*}} 5-byte block
  if (IS("forked") && !fork()) {
    fifth();
    _exit(0);
  }
  if (IS("forked"))
    wait(NULL);
  int Ends[2];
  const int Error = dup(2);
  if (IS("redirected"))
    pipe2(Ends, O_NONBLOCK), dup2(Ends[1], 2), close(Ends[1]);
  // SAME: deadbyte: use-after-free: {{.*}} 5-byte block
  fifth();
  // CHECK: after 5
  // PIPED: piped deadbyte: use-after-free
  if (IS("redirected")) {
    char Text[4096] = "";
    dup2(Error, 2);
    assert(read(Ends[0], Text, sizeof(Text)) > 0 && read(Ends[0], Text, 1) == 0);
    dprintf(1, "piped %.24s\n", Text + 1);
  }
  // CHECK: deadbyte: use-after-free: {{.*}} 6-byte block
  // CHECK: many-faults.c:[[@LINE+2]]
  // CHECK: after 6
  FAULT(6);
}
