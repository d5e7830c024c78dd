// Any other fault prints its stack, and the process dies of the same signal. A
// program's own handlers behave as they do without deadbyte.
// RUN: %deadbyte_cc -O2 -pthread %s -o %t
// RUN: %deadbyte_cc -O2 -pthread -static %s -o %t.static
// RUN: %clang -O2 -pthread %s -o %t.plain
// DEFINE: %{outcome} = %python %S/Inputs/outcome.py %run
// RUN: %{outcome} %t null_pointer 0 bug | FileCheck %s --check-prefix=NULL
// RUN: %{outcome} %t.static null_pointer 0 bug | FileCheck %s --check-prefix=NULL
// RUN: %{outcome} %t null_call 0 bug | FileCheck %s --check-prefix=CALL
// RUN: %{outcome} %t trap 0 bug | FileCheck %s --check-prefix=TRAP
// RUN: %{outcome} %t past_end_of_file 0 bug | FileCheck %s --check-prefix=BUS
// RUN: %{outcome} %t recursion 0 bug | FileCheck %s --check-prefix=STACK
// RUN: %{outcome} %t recursion 1 bug | FileCheck %s --check-prefix=STACK
// RUN: %{outcome} %t recursion 2 bug | FileCheck %s --check-prefix=STACK
// RUN: %{outcome} %t old_interface 0 bug | FileCheck %s --check-prefix=FREED
// RUN: %{outcome} %t old_interface 1 bug | FileCheck %s --check-prefix=FREED
// RUN: %{outcome} %t old_interface 2 bug | FileCheck %s --check-prefix=FREED
// RUN: %{outcome} %t old_interface 3 bug | FileCheck %s --check-prefix=FREED
// RUN: %{outcome} %t old_interface 4 bug | FileCheck %s --check-prefix=FREED
// RUN: %{outcome} %t old_interface 5 bug | FileCheck %s --check-prefix=FREED
// RUN: %{outcome} %t.static old_interface 1 bug | FileCheck %s --check-prefix=FREED
// RUN: %{outcome} %t aborts 0 bug | FileCheck %s --check-prefix=ABORT --implicit-check-not=deadbyte:
// RUN: %{outcome} %t handler_gives_up 0 bug | FileCheck %s --check-prefixes=HANDLED,NULL
// RUN: %{outcome} %t handler_gives_up 1 bug | FileCheck %s --check-prefixes=HANDLED,RAISED
// RUN: %python %S/../heap/Inputs/each_case.py %s %run %t
// RUN: %python %S/../heap/Inputs/each_case.py %s %run %t.static
// RUN: %python %S/../heap/Inputs/each_case.py %s %run %t.plain
#define _GNU_SOURCE
#pragma clang diagnostic ignored "-Wdeprecated-declarations"
#include "../heap/Inputs/cases.h"
#include <assert.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <threads.h>
#include <unistd.h>

static volatile long Word;
static volatile long *volatile Pointer;

// A register full of fresh bytes is not blamed for a fault that it had no part in.
// CLEAN: null_pointer 0
// HANDLED: handled
// NULL: deadbyte: crash: SIGSEGV, {{.*}} address 0x{{.*}}, through a null pointer
// NULL: null_pointer {{.*}}signals.c:[[@LINE+7]]
// NULL: main
// NULL: died of SIGSEGV
CASE(null_pointer) {
  volatile long *Fresh = malloc(sizeof(long));
  long Copy = *Fresh;
  Pointer = Bug ? NULL : &Word;
  *Pointer = Copy;
  free((void *)Fresh);
}

static void nothing(void) {}
// CLEAN: null_call 0
// CALL: deadbyte: crash: SIGSEGV, jump to address 0x0
// CALL: null_call {{.*}}signals.c:[[@LINE+4]]
// CALL: died of SIGSEGV
CASE(null_call) {
  void (*volatile Function)(void) = Bug ? NULL : nothing;
  Function();
  Word = 1;
}

// CLEAN: trap 0
// TRAP: deadbyte: crash: [[SIGNAL:SIG(ILL|TRAP)]], a trap
// TRAP: signals.c:[[@LINE+4]]
// TRAP: died of [[SIGNAL]]
CASE(trap) {
  if (Bug)
    __builtin_trap();
}

// CLEAN: past_end_of_file 0
// BUS: deadbyte: crash: SIGBUS
// BUS: signals.c:[[@LINE+5]]
// BUS: died of SIGBUS
CASE(past_end_of_file) {
  int File = memfd_create("short", 0);
  ftruncate(File, !Bug);
  Word = *(long *)mmap(NULL, 4096, PROT_READ, MAP_SHARED, File, 0);
}

__attribute__((noinline)) static void *descend(void *Depth) {
  if (Depth)
    descend((char *)Depth - 1);
  ++Word;
  return NULL;
}
static int descendAndFail(void *Depth) { return descend(Depth), -7; }
// CLEAN: recursion 0 1 2
// STACK: deadbyte: crash: SIGSEGV, stack overflow
// STACK: descend
// STACK: died of SIGSEGV
CASE(recursion) {
  void *Depth = (void *)(Bug ? -1L : 100);
  pthread_t Thread;
  int Result = 0;
  if (Size == 0)
    descend(Depth);
  else if (Size == 1 && pthread_create(&Thread, NULL, descend, Depth) == 0)
    pthread_join(Thread, NULL);
  else if (thrd_create(&Thread, descendAndFail, Depth) == thrd_success)
    thrd_join(Thread, &Result);
  assert(Result == (Size == 2 ? -7 : 0));
}

// ABORT: died of SIGABRT
CASE(aborts) { abort(); }

static int Raises;
static void giveUp(int Signal) {
  write(1, "handled\n", 8);
  if (Raises) {
    signal(Signal, SIG_DFL);
    raise(Signal);
  }
}
// RAISED: deadbyte: crash: SIGSEGV, sent by the program
// RAISED: null_pointer
// RAISED: died of SIGSEGV
CASE(handler_gives_up) {
  Raises = Size;
  sigaction(SIGSEGV, &(struct sigaction){.sa_handler = giveUp, .sa_flags = SA_RESETHAND}, NULL);
  null_pointer(0, Bug);
}

static int isBlocked(int Signal) {
  sigset_t Now;
  pthread_sigmask(SIG_BLOCK, NULL, &Now);
  return sigismember(&Now, Signal);
}

static void unprotect(int Signal, siginfo_t *Info, void *Context) {
  assert(Info->si_addr == Pointer && isBlocked(SIGUSR1) && isBlocked(SIGSEGV));
  mprotect(Info->si_addr, 65536, PROT_READ | PROT_WRITE);
  ++Word;
}
// A collector's write barrier, in a block and in a mapping.
// CLEAN: handler_repairs 0
CASE(handler_repairs) {
  struct sigaction Action = {.sa_sigaction = unprotect, .sa_flags = SA_SIGINFO}, Old;
  sigaddset(&Action.sa_mask, SIGUSR1);
  sigaction(SIGSEGV, &Action, &Old);
  assert(Old.sa_handler == SIG_DFL);
  pid_t Child = vfork();
  if (!Child) {
    signal(SIGSEGV, SIG_DFL);
    _exit(0);
  }
  waitpid(Child, NULL, 0);
  sigaction(SIGSEGV, NULL, &Old);
  assert(Old.sa_sigaction == unprotect);
  long *Block = aligned_alloc(65536, 65536);
  mprotect(Block, 65536, PROT_READ);
  *(Pointer = Block) = 1;
  *(Pointer = mmap(NULL, 65536, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)) = 1;
  assert(Word == 2);
  free(Block);
}

static sigjmp_buf Probe;
static void escape(int Signal) { siglongjmp(Probe, 1); }
// CLEAN: handler_escapes 3
CASE(handler_escapes) {
  assert(sysv_signal(SIGSEGV, SIG_IGN) == SIG_DFL);
  assert(signal(SIGSEGV, escape) == SIG_IGN);
  sigsetjmp(Probe, 1);
  if (++Word < Size)
    *Pointer = 1;
}

sighandler_t bsd_signal(int, sighandler_t);
static void leaveAtOnce(int Signal) { _exit(1); }
// None of these ways to take or block the signal hides a pointer from a freed block.
// CLEAN: old_interface 0 1 2 3 4 5
// FREED: deadbyte: use-after-free: access through a pointer that was read from a freed block
CASE(old_interface) {
  assert(Size != 0 || bsd_signal(SIGSEGV, leaveAtOnce) == SIG_DFL);
  assert(Size != 1 || sigset(SIGSEGV, leaveAtOnce) == SIG_DFL);
  assert(Size != 2 || sigignore(SIGSEGV) == 0);
  assert(Size != 3 || sigset(SIGSEGV, SIG_HOLD) == SIG_DFL);
  assert(Size != 4 || sighold(SIGSEGV) == 0);
  assert(Size != 5 || sigblock(1 << (SIGSEGV - 1)) != -1);
  *(Pointer = Bug ? (long *)0xDDDDDDDDDDDDDDDD : &Word) = 1;
}

static void countSignal(int Signal) { Word += isBlocked(Signal); }
// CLEAN: old_interface_reads_back 0 1
CASE(old_interface_reads_back) {
  const int Signal = Size ? SIGUSR1 : SIGSEGV, Bit = 1 << (Signal - 1);
  assert(sigset(Signal, countSignal) == SIG_DFL);
  assert(sigset(Signal, SIG_HOLD) == countSignal && isBlocked(Signal));
  assert(sigset(Signal, SIG_HOLD) == SIG_HOLD);
  assert(sigset(Signal, countSignal) == SIG_HOLD && !isBlocked(Signal));
  raise(Signal);
  raise(Signal);
  assert(Word == 2);
  assert(sighold(Signal) == 0 && isBlocked(Signal));
  assert(sigrelse(Signal) == 0 && !isBlocked(Signal));
  assert(!(sigblock(Bit) & Bit) && isBlocked(Signal));
  assert((sigsetmask(0) & Bit) && !isBlocked(Signal));
  assert(sigignore(Signal) == 0 && raise(Signal) == 0);
  assert(signal(Signal, SIG_DFL) == SIG_IGN);
  assert(sigset(SIGKILL, countSignal) == SIG_ERR && sigset(0, SIG_HOLD) == SIG_ERR);
  assert(sigignore(SIGKILL) == -1 && sighold(0) == -1 && sigrelse(999) == -1);
}

static void *checkInherited(void *Unused) {
  assert(isBlocked(SIGSEGV));
  return Unused;
}
// CLEAN: mask_reads_back 0
CASE(mask_reads_back) {
  sigset_t All, Before;
  sigfillset(&All);
  sigprocmask(SIG_SETMASK, &All, &Before);
  pthread_t Thread;
  pthread_create(&Thread, NULL, checkInherited, NULL);
  pthread_join(Thread, NULL);
  sigprocmask(SIG_SETMASK, &Before, NULL);
  assert(!isBlocked(SIGSEGV) && sigprocmask(99, &All, NULL) == -1);
}
