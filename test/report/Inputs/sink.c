// Frees a block twice, as the first argument says; with a second, only once.
#define _GNU_SOURCE
#include <deadbyte.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static int Correct;

static void freeTwice(void) {
  char *volatile Block = malloc(24);
  free(Block);
  if (!Correct)
    free(Block);
}

static volatile sig_atomic_t Signals;
static void countSignal(int Signal) { ++Signals; }

static void unnoticed(void) {
  signal(SIGCHLD, countSignal);
  int Lowest = dup(0);
  close(Lowest);
  errno = EDOM;
  freeTwice();
  int KeptErrno = errno == EDOM;
  int NoChild = waitpid(-1, NULL, __WALL | WNOHANG) < 0 && errno == ECHILD;
  sigset_t Mask;
  sigprocmask(SIG_SETMASK, NULL, &Mask);
  printf("signals=%d no-child=%d errno=%d mask=%d descriptors=%d\n", Signals,
         NoChild, KeptErrno, !sigismember(&Mask, SIGINT), dup(0) == Lowest);
}

enum { Threads = 8 };
static pthread_barrier_t Start;

static void *race(void *Number) {
  char *volatile Block = malloc(8);
  free(Block);
  pthread_barrier_wait(&Start);
  // Each on a line of its own, which makes it a distinct fault.
  switch (Correct ? -1 : (long)Number) {
  case 0: free(Block); break;
  case 1: free(Block); break;
  case 2: free(Block); break;
  case 3: free(Block); break;
  case 4: free(Block); break;
  case 5: free(Block); break;
  case 6: free(Block); break;
  case 7: free(Block); break;
  }
  return NULL;
}

static void threads(void) {
  pthread_t Each[Threads];
  pthread_barrier_init(&Start, NULL, Threads);
  for (long I = 0; I < Threads; ++I)
    pthread_create(&Each[I], NULL, race, (void *)I);
  for (long I = 0; I < Threads; ++I)
    pthread_join(Each[I], NULL);
}

static void repeats(void) {
  for (int I = 0; I < 1000; ++I)
    freeTwice();
  // Two addresses in the code, but one place in the source.
#define TWICE(Statement) Statement; Statement
  char *volatile Block = malloc(8);
  TWICE(free(Block + 1));
  free(Block);
}

static void *holdOutput(void *Unused) {
  flockfile(stdout);
  pthread_barrier_wait(&Start);
  pause();
  return NULL;
}

static void lockedOutput(void) {
  printf("unflushed\n");
  pthread_t Holder;
  pthread_barrier_init(&Start, NULL, 2);
  pthread_create(&Holder, NULL, holdOutput, NULL);
  pthread_barrier_wait(&Start);
  freeTwice();
}

/// Makes a descriptor a pipe that is full, or that has no reader.
static void spoil(int Descriptor, int Full) {
  int Ends[2];
  pipe2(Ends, O_NONBLOCK);
  while (Full && write(Ends[1], "12345678", 8) > 0)
    ;
  fcntl(Ends[1], F_SETFL, 0);
  if (!Full)
    close(Ends[0]);
  dup2(Ends[1], Descriptor);
}

static void useUpDescriptors(void) {
  struct rlimit Limit;
  getrlimit(RLIMIT_NOFILE, &Limit);
  Limit.rlim_cur = 16;
  setrlimit(RLIMIT_NOFILE, &Limit);
  while (dup(0) >= 0)
    ;
}

static void forks(void) {
  freeTwice();
  fflush(stdout);
  for (int Faulty = 0; Faulty < 2; ++Faulty) {
    if (fork() == 0) {
      if (Faulty)
        freeTwice();
      exit(0);
    }
    int Status;
    wait(&Status);
    fprintf(stderr, "child %d: %d\n", Faulty, WEXITSTATUS(Status));
  }
}

static void vforks(void) {
  if (vfork() == 0) {
    freeTwice();
    _exit(0);
  }
  wait(NULL);
  deadbyte_describe(NULL);
  signal(SIGUSR1, countSignal);
  raise(SIGUSR1);
  fprintf(stderr, "signals=%d\n", Signals);
}

int main(int Argc, char **Argv) {
  Correct = Argc > 2;
#define IS(Name) (strcmp(Argv[1], Name) == 0)
  if (IS("unnoticed"))
    return unnoticed(), 0;
  if (IS("threads"))
    return threads(), 0;
  if (IS("repeats"))
    return repeats(), 0;
  if (IS("locked-output"))
    return lockedOutput(), 0;
  if (IS("vforks"))
    return vforks(), 0;
  if (IS("forks"))
    return forks(), 0;

  if (IS("print") || IS("full-output") || IS("broken-output"))
    printf("printed first\n");
  if (IS("full-output") || IS("broken-output"))
    spoil(1, IS("full-output"));
  if (IS("broken-error"))
    spoil(2, 0);
  if (IS("closed-input"))
    close(0), close(1);
  if (IS("closed-error"))
    close(2);
  if (IS("no-descriptors"))
    useUpDescriptors();
  if (IS("ignored-children"))
    signal(SIGCHLD, SIG_IGN);
  if (IS("elsewhere"))
    clearenv(), chdir("/");
  if (IS("deleted"))
    unlink(Argv[0]);
  freeTwice();
}
