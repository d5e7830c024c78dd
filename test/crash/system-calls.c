// Freed pages fault to the runtime however the program sets its signals, and the
// program, and those it starts, see what they would without deadbyte.
// RUN: %deadbyte_cc -O2 -pthread %s -o %t
// RUN: %deadbyte_cc -O2 -pthread -static %s -o %t.static
// RUN: %python %S/../heap/Inputs/each_case.py %s %run %t
// RUN: %python %S/../heap/Inputs/each_case.py %s %run %t.static
// RUN: %clang -O2 -pthread %s -o %t.plain
// RUN: %if native %{ %t.plain passed_on 0 control %}
// RUN: %if native %{ %t passed_on 0 control %}
// RUN: %if native %{ %t.static passed_on 0 control %}
// RUN: %if native %{ %t starts_blocked 0 control %}
// RUN: %if native %{ not %t starts_blocked 0 bug 2>&1 | grep 'deadbyte: use-after-free' %}
#define _GNU_SOURCE
#include "../heap/Inputs/cases.h"
#include <assert.h>
#include <errno.h>
#include <setjmp.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

struct Action {
  void (*Handler)(int, siginfo_t *, void *);
  unsigned long Flags, Restorer, Mask;
};

static long setInline(const struct Action *New, struct Action *Old) {
#ifdef __x86_64__
  long Result = SYS_rt_sigaction;
  register long Size asm("r10") = 8;
  asm volatile("syscall" : "+a"(Result) : "D"(SIGSEGV), "S"(New), "d"(Old), "r"(Size) : "rcx", "r11", "memory");
#else
  register long Result asm("x0") = SIGSEGV, X1 asm("x1") = (long)New, X2 asm("x2") = (long)Old;
  register long Size asm("x3") = 8, Number asm("x8") = SYS_rt_sigaction;
  asm volatile("svc 0" : "+r"(Result) : "r"(X1), "r"(X2), "r"(Size), "r"(Number) : "memory");
#endif
  return Result;
}

static long setByLibrary(const struct Action *New, struct Action *Old) {
  return syscall(SYS_rt_sigaction, SIGSEGV, New, Old, 8);
}

/// With the C library's way back from a handler.
static struct Action actionFor(void (*Handler)(int, siginfo_t *, void *)) {
  struct Action Made;
  sigaction(SIGUSR1, &(struct sigaction){.sa_sigaction = Handler, .sa_flags = SA_SIGINFO}, NULL);
  syscall(SYS_rt_sigaction, SIGUSR1, NULL, &Made, 8);
  return Made;
}

// A volatile access would ask the metadata, and not fault.
static char *volatile Block;
static void useLarge(int Freed) {
  Block = malloc(5000000);
  if (Freed)
    free(Block);
  Block[1000000] = 1;
  if (!Freed)
    free(Block);
}

static volatile int First, Second;
static struct Action Saved;
static void first(int Signal, siginfo_t *Info, void *Context) {
  if (Info->si_code > 0)
    _exit(1);
  ++First;
}
static void second(int Signal, siginfo_t *Info, void *Context) {
  ++Second;
  Saved.Handler(Signal, Info, Context);
}

// CASE: own_handler 0 1
// own_handler: deadbyte: use-after-free: write of 1 byte, 1000000 bytes into a freed
CASE(own_handler) {
  const struct Action Own = actionFor(first);
  assert((Size ? setInline : setByLibrary)(&Own, NULL) == 0);
  useLarge(Bug);
  struct sigaction Seen;
  sigaction(SIGSEGV, NULL, &Seen);
  assert(Seen.sa_sigaction == first && raise(SIGSEGV) == 0 && First == 1);
}

// What the program was told is the old handler stays that.
// CASE: chained_and_put_back 0 1
// chained_and_put_back: deadbyte: use-after-free:
CASE(chained_and_put_back) {
  long (*Set)(const struct Action *, struct Action *) = Size ? setInline : setByLibrary;
  const struct Action Own = actionFor(second);
  sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = first, .sa_flags = SA_SIGINFO}, NULL);
  for (int Round = 1; Round < 10; ++Round) {
    Set(&Own, &Saved);
    useLarge(Bug && Round == 9);
    raise(SIGSEGV);
    Set(&Saved, NULL);
    raise(SIGSEGV);
    assert(First == 2 * Round && Second == Round);
  }
}

// CASE: own_mask 0
// own_mask: deadbyte: use-after-free:
CASE(own_mask) {
  unsigned long Mask = 1 << (SIGSEGV - 1), Seen = 0;
  assert(syscall(SYS_rt_sigprocmask, SIG_BLOCK, &Mask, NULL, 8) == 0);
  assert(syscall(SYS_rt_sigprocmask, SIG_BLOCK, NULL, &Seen, 8) == 0 && Seen == Mask);
  useLarge(Bug);
}

static void useInHandler(int Signal) { useLarge(First); }
// CASE: handler_blocks_all 10 7
// handler_blocks_all: deadbyte: use-after-free:
// handler_blocks_all: useInHandler
CASE(handler_blocks_all) {
  struct sigaction Own = {.sa_handler = useInHandler}, Seen;
  sigfillset(&Own.sa_mask);
  sigaction(Size, &Own, NULL);
  First = Bug;
  raise(Size);
  sigemptyset(&Own.sa_mask);
  assert(sigaction(Size, &Own, &Seen) == 0 && sigismember(&Seen.sa_mask, SIGSEGV));
  assert(sigaction(Size, NULL, &Seen) == 0 && !sigismember(&Seen.sa_mask, SIGSEGV));
}

// CLEAN: bad_arguments 0
CASE(bad_arguments) {
  unsigned long Mask = 0;
  assert(setByLibrary((void *)8, NULL) == -1 && errno == EFAULT);
  assert(syscall(SYS_rt_sigaction, SIGSEGV, NULL, &Saved, 4) == -1 && errno == EINVAL);
  assert(syscall(SYS_rt_sigprocmask, SIG_BLOCK, 8L, NULL, 8) == -1 && errno == EFAULT);
  assert(syscall(SYS_rt_sigprocmask, 99, &Mask, NULL, 8) == -1 && errno == EINVAL);
  assert(syscall(SYS_close, -1) == -1 && errno == EBADF && syscall(SYS_getpid) == getpid());
}

static int isBlocked(void) {
  sigset_t Now;
  sigprocmask(SIG_BLOCK, NULL, &Now);
  return sigismember(&Now, SIGSEGV);
}
static void blockAll(void) {
  sigset_t All;
  sigfillset(&All);
  sigprocmask(SIG_BLOCK, &All, NULL);
}

// CLEAN: mask_restored_by_jump 0
CASE(mask_restored_by_jump) {
  sigjmp_buf Back;
  if (!sigsetjmp(Back, 1)) {
    blockAll();
    assert(isBlocked());
    siglongjmp(Back, 1);
  }
  assert(!isBlocked());
}

enum { Ignored = 1, Blocked = 2 };
CASE(inherits) {
  assert((signal(SIGSEGV, SIG_DFL) == SIG_IGN) == !!(Size & Ignored));
  assert(isBlocked() == !!(Size & Blocked));
  useLarge(Bug);
}

static int statusOf(pid_t Child) {
  int Status = -1;
  waitpid(Child, &Status, 0);
  return Status;
}

static void startEachWay(int State) {
  char Digit[] = {'0' + State, 0}, Command[4096];
  char *Arguments[] = {program_invocation_name, "inherits", Digit, "control", NULL};
  pid_t Child;
  assert(!posix_spawn(&Child, Arguments[0], NULL, NULL, Arguments, environ) && !statusOf(Child));
  assert(!posix_spawnp(&Child, Arguments[0], NULL, NULL, Arguments, environ) && !statusOf(Child));
  if (!(Child = vfork()))
    _exit(execv(Arguments[0], Arguments));
  assert(!statusOf(Child));
  if (!(Child = fork()))
    _exit(syscall(SYS_execve, Arguments[0], Arguments, environ));
  assert(!statusOf(Child) && execv("/no/such/program", Arguments) == -1 && errno == ENOENT);
  // What a shell does with its mask is its own affair.
  snprintf(Command, sizeof(Command), "%s inherits %d control", Arguments[0], State);
  assert((State & Blocked) || (!system(Command) && !pclose(popen(Command, "r"))));
}

CASE(passed_on) {
  startEachWay(0);
  signal(SIGSEGV, SIG_IGN);
  startEachWay(Ignored);
  blockAll();
  startEachWay(Ignored | Blocked);
  useLarge(Bug);
}
// RUN: %if native %{ not %t passed_on 0 bug 2>&1 | grep 'deadbyte: use-after-free' %}

CASE(starts_blocked) {
  blockAll();
  execl(program_invocation_name, program_invocation_name, "inherits", "2", Bug ? "bug" : "control", NULL);
  abort();
}
