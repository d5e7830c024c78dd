// Usage: host LIBRARY local|deep|linked|apart SCENARIO
#define _GNU_SOURCE
#include <assert.h>
#include <dlfcn.h>
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static void *Library;
#define CALL(Type, Name, ...) ((Type(*)())dlsym(Library, #Name))(__VA_ARGS__)

static void *cross(void *Unused) {
  for (size_t Size = 1; Size < 100000; Size += Size / 4 + 1) {
    char *Theirs = CALL(char *, make, Size);
    assert(Theirs[Size - 1] == 'x');
    free(Theirs);
    // The same address comes back, with another size and owner.
    char *Ours = malloc(Size + 7);
    CALL(void, use, Ours, Size + 7);
    assert(CALL(size_t, sizeOf, Ours) >= Size + 7);
    Ours[Size + 6] = 1;
    Ours = CALL(char *, grow, Ours, 2 * Size + 7);
    assert(Ours[Size + 6] == 1);
    CALL(void, drop, realloc(Ours, Size));
    CALL(void, drop, strdup("from the C library"));
  }
  char *Aligned = CALL(char *, makeAligned);
  assert((uintptr_t)Aligned % 64 == 0);
  // The library's own dependencies have a free too.
  CALL(void, free, Aligned);
  return Unused;
}

int main(int Argc, char **Argv) {
  int Flags = RTLD_LAZY | (strcmp(Argv[2], "deep") ? 0 : RTLD_DEEPBIND);
  Library = strcmp(Argv[2], "apart") ? dlopen(Argv[1], Flags)
                                     : dlmopen(LM_ID_NEWLM, Argv[1], Flags);
  assert(Library);
  const char *Scenario = Argv[3];
  if (!strcmp(Scenario, "cross")) {
    pthread_t Thread;
    pthread_create(&Thread, 0, cross, 0);
    cross(0);
    pthread_join(Thread, 0);
    int Status = 0;
    if (!fork())
      _exit(cross(0) != 0);
    assert(wait(&Status) > 0 && Status == 0);
    dlclose(Library);
    assert(!strcmp(Argv[2], "linked") ||
           !dlopen(Argv[1], RTLD_LAZY | RTLD_NOLOAD));
    Library = dlopen(Argv[1], Flags);
    cross(0);
    return 0;
  }

  char *Block = CALL(char *, make, 24L);
  if (!strcmp(Scenario, "overflow"))
    CALL(void, use, Block, 25L);
  else if (!strcmp(Scenario, "moved"))
    CALL(char *, grow, Block, 25L);
  else
    CALL(void, drop, Block);

  if (!strcmp(Scenario, "twice")) {
    CALL(void, drop, Block);
  } else if (!strcmp(Scenario, "write")) {
    *(volatile char *)Block = 1;
  } else if (!strcmp(Scenario, "print")) {
    CALL(void, print, Block);
  } else {
    if (!strcmp(Scenario, "unloaded")) {
      dlclose(Library);
      Library = dlopen(Argv[4], Flags);
    }
    CALL(void, peek, Block);
  }
}
