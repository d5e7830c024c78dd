// Makes the fault that the first argument names, or none.
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

char *Live, *Stale, *Large;

static void *readStale(void *Unused) {
  return (void *)(long)*(volatile char *)(Stale + 3);
}

int main(int Argc, char **Argv) {
  Live = malloc(40);
  Stale = malloc(24);
  Large = malloc(5 << 20);
  free(Stale);
  sigset_t All;
  sigfillset(&All);
  pthread_t Thread;
  switch (Argv[1][0]) {
  case 'b':
    sigprocmask(SIG_BLOCK, &All, NULL);
    Live = strdup(Argv[1]);
  case 'r':
    readStale(NULL);
    break;
  case 't':
    pthread_create(&Thread, NULL, readStale, NULL);
    pthread_join(Thread, NULL);
    break;
  case 'f':
    free(Stale);
    break;
  }
  free(Live);
  free(Large);
}
