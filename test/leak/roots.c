// A block is no leak while its only pointer is in any of these places. With
// that one pointer cleared, it is: so no stale copy was what kept it.
// RUN: %deadbyte_cc -O0 -pthread %s -o %t.0
// RUN: %deadbyte_cc -O2 -pthread %s -o %t.2
// RUN: %deadbyte_cc -O2 -pthread -static -DSTATIC %s -o %t.static
// RUN: %deadbyte_cc -shared -fPIC -DLIBRARY %s -o %t.so
// RUN: env LIBRARY=%t.so %python %S/Inputs/lose_each.py %s %run %t.0
// RUN: env LIBRARY=%t.so %python %S/Inputs/lose_each.py %s %run %t.2
// RUN: %python %S/Inputs/lose_each.py %s %run %t.static
#ifdef LIBRARY
__thread void *Slots[1000];
void **slot(void) { return &Slots[500]; }
#else
#define _GNU_SOURCE
#include "Inputs/leaks.h"
#include <deadbyte.h>
#include <dlfcn.h>
#include <linux/io_uring.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <time.h>
#include <ucontext.h>

static void *volatile Global;
static __thread void *volatile Local;

static void **mapArena(size_t Size, int Flags) {
  return mmap(NULL, Size, PROT_READ | PROT_WRITE,
              MAP_ANONYMOUS | MAP_NORESERVE | Flags, -1, 0);
}

// LOSE: global 0 1 24 70000 5000000
CASE(global) { Global = fresh(Size, Bug); }

// LOSE: end_of_large_block 24
CASE(end_of_large_block) {
  void **Holder = Global = calloc(1 << 27, sizeof(void *));
  Holder[(1 << 27) - 1] = fresh(Size, Bug);
}

// LOSE: environment 24
CASE(environment) {
  char *Entry = fresh(Size, Bug);
  if (Entry)
    putenv(strcpy(Entry, "PATH=nothing"));
}

// LOSE: local_of_main_thread 24
CASE(local_of_main_thread) { Local = fresh(Size, Bug); }

static void *holdInLocal(void *Unused) {
  Local = fresh(ThreadSize, ThreadBug);
  rest();
  return Unused;
}
#define THREAD_CASE(Name, Routine)                                             \
  CASE(Name) { startAndAwait(Routine, Size, Bug); }

// LOSE: local_of_other_thread 24
THREAD_CASE(local_of_other_thread, holdInLocal)

static void *holdInLateKey(void *Unused) {
  pthread_key_t Key;
  for (int I = 0; I < 100; ++I)
    pthread_key_create(&Key, NULL);
  pthread_setspecific(Key, fresh(ThreadSize, ThreadBug));
  rest();
  return Unused;
}
// LOSE: late_key 24
THREAD_CASE(late_key, holdInLateKey)

/// Leaves copies of the pointer far below the stack pointer.
APART static void bury(long Size, int Bug) {
  void *volatile Copies[4096];
  Copies[0] = malloc(Size);
  for (int I = 1; I < 64; ++I)
    Copies[I] = Copies[0];
  Global = Bug ? NULL : Copies[0];
}
/// Each key has a count of its uses and then its value in the descriptor. So
/// do the thread's id and its neighbours, for some ids.
APART static void imitateStackBounds(void) {
  pthread_key_t Start, Next;
  pthread_key_create(&Start, NULL);
  pthread_key_create(&Next, NULL);
  pthread_key_delete(Next);
  pthread_key_create(&Next, NULL);
  pthread_setspecific(Start, (char *)pthread_self() - 1);
  pthread_setspecific(Next, (void *)&Global);
}
// LOSE: descriptor_misleads_in_main_thread 24
CASE(descriptor_misleads_in_main_thread) {
  imitateStackBounds();
  bury(Size, Bug);
}

static void *mislead(void *Unused) {
  imitateStackBounds();
  bury(ThreadSize, ThreadBug);
  rest();
  return Unused;
}
// LOSE: descriptor_misleads_in_other_thread 24
THREAD_CASE(descriptor_misleads_in_other_thread, mislead)

static void **librarySlot(void) {
#ifdef STATIC
  return (void **)&Local;
#else
  void **(*Slot)(void) = dlsym(dlopen(getenv("LIBRARY"), RTLD_NOW), "slot");
  return Slot();
#endif
}
static void *holdInLibrary(void *Unused) {
  void **Slot = librarySlot();
  *Slot = fresh(ThreadSize, ThreadBug);
  rest();
  return Unused;
}
// LOSE: local_of_loaded_library 24
THREAD_CASE(local_of_loaded_library, holdInLibrary)

static void *holdOnStack(void *Unused) {
  void *volatile Held = fresh(ThreadSize, ThreadBug);
  rest();
  return Held;
}
// LOSE: stack_of_sleeper 24
THREAD_CASE(stack_of_sleeper, holdOnStack)

static void *holdAndBlock(void *Unused) {
  sigset_t All;
  memset(&All, 0xFF, sizeof(All));
  pthread_sigmask(SIG_SETMASK, &All, NULL);
  return holdOnStack(Unused);
}
// LOSE: stack_of_signal_blocker 24
THREAD_CASE(stack_of_signal_blocker, holdAndBlock)

static void *holdAndAwaitSignals(void *Unused) {
  void *volatile Held = fresh(ThreadSize, ThreadBug);
  sigset_t All;
  sigfillset(&All);
  pthread_sigmask(SIG_SETMASK, &All, NULL);
  sem_post(&Ready);
  int Signal;
  sigwait(&All, &Signal);
  abort();
  return Held;
}
// LOSE: stack_of_signal_waiter 24
THREAD_CASE(stack_of_signal_waiter, holdAndAwaitSignals)

/// Each of these spins with the block's only pointer in one place.
static volatile int Spinning;
#ifdef __x86_64__
#define SPIN(Move)                                                             \
  __asm__ volatile("not %0;" Move "; xor %0, %0; movl $1, (%1); 1: jmp 1b"     \
                   : "+r"(Hidden) : "r"(&Spinning) : "r11", "xmm9", "memory")
#define IN_REGISTER "mov %0, %%r11"
#define IN_VECTOR "movq %0, %%xmm9"
#define IN_RED_ZONE "mov %0, -120(%%rsp)"
#else
#define SPIN(Move)                                                             \
  __asm__ volatile("mvn %0, %0;" Move "; mov %0, 1; str %w0, [%1]; 1: b 1b"    \
                   : "+&r"(Hidden) : "r"(&Spinning) : "x13", "v20", "memory")
#define IN_REGISTER "mov x13, %0"
#define IN_VECTOR "fmov d20, %0"
#define IN_RED_ZONE "str %0, [sp, -16]!"
#endif
static uintptr_t Disguised;
#define SPIN_CASE(Name, Move)                                                  \
  static void *Name##_spin(void *Unused) {                                     \
    uintptr_t Hidden = Disguised;                                              \
    SPIN(Move);                                                                \
    return Unused;                                                             \
  }                                                                            \
  CASE(Name) {                                                                 \
    Disguised = ~(uintptr_t)fresh(Size, Bug);                                  \
    start(Name##_spin, 0, 0);                                                  \
    while (!Spinning)                                                          \
      sched_yield();                                                           \
  }
// LOSE: general_register 24
SPIN_CASE(general_register, IN_REGISTER)
// LOSE: vector_register 24
SPIN_CASE(vector_register, IN_VECTOR)
// LOSE: red_zone 24
SPIN_CASE(red_zone, IN_RED_ZONE)

static void *justRest(void *Unused) {
  rest();
  return Unused;
}
// LOSE: argument_of_new_thread 24
CASE(argument_of_new_thread) {
  pthread_t Thread;
  pthread_create(&Thread, NULL, justRest, fresh(Size, Bug));
}

static volatile int ThreadId;
static void *returnBlock(void *Unused) {
  void *volatile Block = malloc(ThreadSize);
  Local = Block;
  ThreadId = gettid();
  return Block;
}
// Once it is joined, its stack, its variables and its result are all dead.
// LOSE: result_of_unjoined_thread 24
CASE(result_of_unjoined_thread) {
  pthread_t Thread = start(returnBlock, Size, Bug);
  while (!ThreadId || tgkill(getpid(), ThreadId, 0) == 0)
    sched_yield();
  if (Bug)
    pthread_join(Thread, NULL);
}

static pthread_t Main;
static void *outliveMain(void *Unused) {
  pthread_join(Main, NULL);
  Global = fresh(ThreadSize, ThreadBug);
  scrub();
  return Unused;
}
// LOSE-NATIVE: after_main_has_ended 24
CASE(after_main_has_ended) {
  Main = pthread_self();
  start(outliveMain, Size, Bug);
  pthread_exit(NULL);
}

// LOSE: own_mapping 24
CASE(own_mapping) { mapArena(1 << 20, MAP_PRIVATE)[99] = fresh(Size, Bug); }

// LOSE: shared_mapping 24
CASE(shared_mapping) { mapArena(4096, MAP_SHARED)[99] = fresh(Size, Bug); }

// LOSE-NATIVE: sparse_mapping 24
CASE(sparse_mapping) {
  mapArena(1L << 36, MAP_PRIVATE)[1L << 32] = fresh(Size, Bug);
}

// LOSE: program_break 24
CASE(program_break) { ((void **)sbrk(4096))[8] = fresh(Size, Bug); }

// LOSE: read_only_mapping 24
CASE(read_only_mapping) {
  void **Arena = mapArena(1 << 16, MAP_PRIVATE);
  *Arena = fresh(Size, Bug);
  mprotect(Arena, 1 << 16, PROT_READ);
}

// LOSE-NATIVE: protected_global 24
CASE(protected_global) {
  _Alignas(65536) static void *Pages[8192] = {Pages};
  Pages[1] = fresh(Size, Bug);
  mprotect(Pages, sizeof(Pages), PROT_READ);
}

// LOSE-NATIVE: protected_page_of_block 24
CASE(protected_page_of_block) {
  void **Holder = Global = aligned_alloc(65536, 3 * 65536);
  Holder[8192] = fresh(Size, Bug);
  mprotect(Holder + 8192, 65536, PROT_NONE);
}

// LOSE: beside_truncated_file 24
CASE(beside_truncated_file) {
  int File = memfd_create("short", 0);
  ftruncate(File, 4096);
  void **Mapped = mmap(NULL, 1 << 20, PROT_WRITE | PROT_READ, MAP_SHARED, File, 0);
  *Mapped = fresh(Size, Bug);
}

// LOSE: epoll_data 24
CASE(epoll_data) {
  int Epoll = epoll_create1(0), Watched = eventfd(0, 0);
  epoll_ctl(Epoll, EPOLL_CTL_ADD, Watched, &(struct epoll_event){EPOLLIN, {malloc(Size)}});
  if (Bug)
    close(Watched);
}

APART static void sendFresh(int To, long Size) {
  struct __attribute__((packed)) {
    char Kind;
    void *Block;
  } Message = {1, malloc(Size)};
  write(To, &Message, sizeof(Message));
}
// LOSE: unread_message 24 25 26
CASE(unread_message) {
  int Ends[2];
  if (Size == 24)
    pipe(Ends);
  else
    socketpair(AF_UNIX, Size == 25 ? SOCK_STREAM : SOCK_DGRAM, 0, Ends);
  sendFresh(Ends[1], Size);
  scrub();
  if (Bug) {
    close(Ends[0]);
    return;
  }
  char Bytes[32];
  if (deadbyte_check_leaks() || read(Ends[0], Bytes, sizeof(Bytes)) != 9)
    abort();
  write(Ends[1], Bytes, 9);
  explicit_bzero(Bytes, sizeof(Bytes));
}

// LOSE: pending_request 24
CASE(pending_request) {
  struct io_uring_params Ring = {};
  const int File = syscall(SYS_io_uring_setup, 4, &Ring);
  if (File < 0) {
    Global = fresh(Size, Bug);
    return;
  }
  const int Rights = PROT_READ | PROT_WRITE;
  char *Queue = mmap(NULL, 4096, Rights, MAP_SHARED, File, IORING_OFF_SQ_RING);
  struct io_uring_sqe *Request = mmap(NULL, 256, Rights, MAP_SHARED, File, IORING_OFF_SQES);
  *Request = (struct io_uring_sqe){.opcode = IORING_OP_POLL_ADD,
                                   .fd = eventfd(0, 0),
                                   .poll_events = EPOLLIN,
                                   .user_data = (uintptr_t)fresh(Size, Bug)};
  ++*(unsigned *)(Queue + Ring.sq_off.tail);
  if (syscall(SYS_io_uring_enter, File, 1, 0, 0, NULL, 0) != 1)
    abort();
}

// LOSE: timer_value 24
CASE(timer_value) {
  timer_t Timer;
  struct sigevent Event = {.sigev_signo = SIGUSR1, .sigev_value.sival_ptr = malloc(Size)};
  timer_create(CLOCK_MONOTONIC, &Event, &Timer);
  // A kernel that was built without checkpoints does not list them.
  if (Bug)
    timer_delete(Timer);
  else if (access("/proc/self/timers", R_OK))
    free(Event.sigev_value.sival_ptr);
}

// LOSE: interior_pointer 24
CASE(interior_pointer) { Global = (char *)fresh(Size, Bug) + 5; }

// LOSE: end_pointer 24
CASE(end_pointer) { Global = (char *)fresh(Size, Bug) + Size; }

// LOSE: tagged_pointer 24
CASE(tagged_pointer) {
  Global = (void *)((uintptr_t)fresh(Size, Bug) | 0xFFF9000000000001);
}

// LOSE: packed_pointer 24
CASE(packed_pointer) {
  struct __attribute__((packed)) Link { char Tag; void *Next; } *First, *Second;
  Global = First = malloc(sizeof(*First));
  First->Next = Second = malloc(sizeof(*Second));
  Second->Next = fresh(Size, Bug);
}

// LOSE: pointer_across_pages 1 2 3 4 5 6 7
CASE(pointer_across_pages) {
  char *Arena = (char *)mapArena(1 << 17, MAP_PRIVATE);
  typedef void *volatile Unaligned __attribute__((aligned(1)));
  *(Unaligned *)(Arena + 65536 - Size) = fresh(Size, Bug);
}

// LOSE: freed_block_is_no_root 24
CASE(freed_block_is_no_root) {
  void **Holder = Global = malloc(sizeof(void *));
  *Holder = malloc(Size);
  if (Bug)
    free(Holder);
}

static ucontext_t Origin, Fiber;
static void suspend(void) {
  void *volatile Held = fresh(ThreadSize, ThreadBug);
  swapcontext(&Fiber, &Origin);
}
static void leave(void) { exit(0); }
APART static void runFiber(void (*Routine)(void), void *Stack, long Size, int Bug) {
  void *volatile Held = fresh(Size, Bug);
  getcontext(&Fiber);
  Fiber.uc_stack = (stack_t){.ss_sp = Stack, .ss_size = 32768};
  makecontext(&Fiber, Routine, 0);
  swapcontext(&Origin, &Fiber);
}

APART static void runSuspended(void *Stack) {
  getcontext(&Fiber);
  Fiber.uc_stack = (stack_t){.ss_sp = Stack, .ss_size = 32768};
  makecontext(&Fiber, suspend, 0);
  swapcontext(&Origin, &Fiber);
}
static void *holdOnFiber(void *Unused) {
  runSuspended(Global = calloc(1, 32768));
  return Unused;
}
// A fiber's stack is scanned whole, so only the control can be sure.
// KEEP: suspended_fiber 24
CASE(suspended_fiber) { pthread_join(start(holdOnFiber, Size, Bug), NULL); }

// KEEP: exit_from_fiber 24
CASE(exit_from_fiber) { runFiber(leave, malloc(32768), Size, Bug); }

// KEEP: exit_from_fiber_in_local_array 24
CASE(exit_from_fiber_in_local_array) {
  char Stack[32768];
  runFiber(leave, Stack, Size, Bug);
}

static void exitOnSignal(int Signal) { _exit(0); }
APART static void raiseHolding(long Size, int Bug) {
  void *volatile Held = fresh(Size, Bug);
  raise(SIGUSR1);
}
// KEEP: exit_from_small_signal_stack 24
CASE(exit_from_small_signal_stack) {
  char Stack[16384];
  sigaltstack(&(stack_t){.ss_sp = Stack, .ss_size = sizeof(Stack)}, NULL);
  struct sigaction Action = {.sa_handler = exitOnSignal, .sa_flags = SA_ONSTACK};
  sigaction(SIGUSR1, &Action, NULL);
  raiseHolding(Size, Bug);
}

APART static void endWith(void (*volatile End)(int)) { End(0); }
/// At -O2 the pointer is in a register that nothing has saved yet.
#define EXIT_CASE(Name, End)                                                   \
  CASE(Name) {                                                                 \
    void *Held = fresh(Size, Bug);                                             \
    scrub();                                                                   \
    endWith(End);                                                              \
    free(Held);                                                                \
  }
// LOSE: caller_of_exit 24
EXIT_CASE(caller_of_exit, exit)
// LOSE: caller_of_posix_exit 24
EXIT_CASE(caller_of_posix_exit, _exit)
// LOSE: caller_of_c_exit 24
EXIT_CASE(caller_of_c_exit, _Exit)
// LOSE: caller_of_quick_exit 24
EXIT_CASE(caller_of_quick_exit, quick_exit)

// LOSE: no_descriptor_left 24
CASE(no_descriptor_left) {
  Global = fresh(Size, Bug);
  struct rlimit Limit;
  getrlimit(RLIMIT_NOFILE, &Limit);
  Limit.rlim_cur = 3;
  setrlimit(RLIMIT_NOFILE, &Limit);
}

// LOSE: copy_made_by_library 6
CASE(copy_made_by_library) {
  Global = strdup("hello");
  if (Bug)
    Global = NULL;
}
#endif
