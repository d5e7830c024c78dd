// Plays the parts that the census tests need. Its arguments are a script, whose
// steps run in order; `exec` and the like take all the rest.
#define _GNU_SOURCE
#include <deadbyte.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define KEEP __attribute__((noinline))
void *volatile Kept;

KEEP static void lose(size_t Size) {
  Kept = malloc(Size);
  Kept = NULL;
}
KEEP static void loadConfig(void) { lose(24); }
KEEP static void loadCache(void) { lose(1); }

KEEP static void readFreed(void) {
  volatile char *Bytes = malloc(8);
  free((void *)Bytes);
  (void)Bytes[0];
}

KEEP static void giveUp(void) { abort(); }

// Goes on in a new session, once the process that called this has gone.
static void daemonize(void) {
  int Ends[2];
  char Byte;
  pipe(Ends);
  if (fork() != 0)
    exit(0);
  setsid();
  close(Ends[1]);
  read(Ends[0], &Byte, 1);
}

// Runs the rest of the script in Count children, which all live at once.
static void crowd(int Count, char **Rest) {
  int Gate[2];
  pipe2(Gate, O_CLOEXEC);
  posix_spawn_file_actions_t Actions;
  posix_spawn_file_actions_init(&Actions);
  posix_spawn_file_actions_adddup2(&Actions, Gate[0], 0);
  for (pid_t Child; Count-- > 0;)
    if (posix_spawn(&Child, Rest[0], &Actions, NULL, Rest, environ) != 0)
      exit(90);
  posix_spawn_file_actions_destroy(&Actions);
  close(Gate[1]);
  while (wait(NULL) > 0) {
  }
  exit(0);
}

// A wild write over the memory that the process shares with its collector.
static void scribble(void) {
  char Line[512];
  unsigned long Begin, End;
  FILE *Maps = fopen("/proc/self/maps", "r");
  while (fgets(Line, sizeof(Line), Maps))
    if (strstr(Line, "deadbyte-census") &&
        sscanf(Line, "%lx-%lx", &Begin, &End) == 2)
      memset((char *)Begin + 256, 0x41, 64);
  fclose(Maps);
}

// Gives every descriptor that the census might use to a file of the program's.
static void reuseDescriptors(const char *Path) {
  int File = open(Path, O_RDWR | O_CREAT, 0666);
  for (int Each = 3; Each < 1024; ++Each)
    dup2(File, Each);
}

static void execInEveryWay(const char *How, char **Rest) {
  char *NoVariables[] = {NULL};
  if (!strcmp(How, "execve"))
    execve(Rest[0], Rest, NoVariables);
  if (!strcmp(How, "execvp"))
    execvp(Rest[0], Rest);
  if (!strcmp(How, "execl"))
    execl(Rest[0], Rest[0], Rest[1], NULL);
  if (!strcmp(How, "execle"))
    execle(Rest[0], Rest[0], Rest[1], NULL, NoVariables);
  if (!strcmp(How, "execlp"))
    execlp(Rest[0], Rest[0], Rest[1], NULL);
  if (!strcmp(How, "fexecve"))
    fexecve(open(Rest[0], O_RDONLY), Rest, NoVariables);
  if (!strcmp(How, "execraw"))
    syscall(SYS_execve, Rest[0], Rest, environ);
  exit(91);
}

// The program exists, but the kernel refuses an argument of this length.
static void failToExec(char *Self) {
  static char Long[1 << 20];
  memset(Long, 'x', sizeof(Long) - 1);
  execl(Self, Self, Long, NULL);
}

int main(int Count, char **Words) {
  Kept = malloc(1);
  free(Kept);
  for (char **Next = Words + 1; *Next;) {
    const char *Step = *Next++;
#define IS(Name) (!strcmp(Step, Name))
    if (IS("leak"))
      loadConfig();
    else if (IS("leak-byte"))
      loadCache();
    else if (IS("interior"))
      Kept = (char *)malloc(100) + 41;
    else if (IS("ignore"))
      deadbyte_ignore_block(Kept = malloc(5));
    else if (IS("use-after-free"))
      readFreed();
    else if (IS("double-free"))
      free(Kept);
    else if (IS("abort"))
      giveUp();
    else if (IS("kill"))
      raise(SIGKILL);
    else if (IS("exit"))
      exit(atoi(*Next));
    else if (IS("_exit"))
      _exit(0);
    else if (IS("raw-exit"))
      syscall(SYS_exit_group, 0);
    else if (IS("count"))
      deadbyte_count("tests", atoi(*Next++));
    else if (IS("say"))
      puts(*Next++), fflush(stdout);
    else if (IS("read"))
      read(0, &Count, 1);
    else if (IS("hang"))
      pause();
    else if (IS("fork") && fork() != 0)
      exit(wait(NULL) < 0);
    else if (IS("daemon"))
      daemonize();
    else if (IS("close"))
      closefrom(0);
    else if (IS("reuse"))
      reuseDescriptors(*Next++);
    else if (IS("chroot") && chroot(*Next++) != 0)
      return 93;
    else if (IS("reset-limits"))
      setrlimit(RLIMIT_LOCKS, &(struct rlimit){RLIM_INFINITY, RLIM_INFINITY});
    else if (IS("clearenv"))
      clearenv();
    else if (IS("drop-user"))
      setuid(65534);
    else if (IS("unlink"))
      unlink(*Next++);
    else if (IS("scribble"))
      scribble();
    else if (IS("fail-exec"))
      failToExec(Words[0]);
    else if (IS("system"))
      system(*Next++);
    else if (IS("crowd"))
      crowd(atoi(*Next), Next + 1);
    else if (strstr(Step, "exec"))
      execInEveryWay(Step, Next);
    else if (!IS("fork") && !IS("chroot"))
      return 92;
  }
}
