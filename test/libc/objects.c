// A stream or a lock that has been freed is reported by the call that uses it.
// A live one passes, even if its first byte looks like poison.
// RUN: %deadbyte_cc -O2 -pthread %s -o %t
// RUN: %python %S/../heap/Inputs/each_case.py %s %run %t
#include "../heap/Inputs/cases.h"
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>

// CASE: stream 0
// stream: deadbyte: use-after-free: {{.*}}fgetc
CASE(stream) {
  FILE *File = fopen("/dev/zero", "r");
  fflush(NULL);
  if (Bug)
    fclose(File);
  fgetc(File);
  fclose(File);
}

// The larger size has its pages taken away when it is freed.
// CASE: mutex 64 3000000
// mutex: deadbyte: use-after-free: {{.*}}pthread_mutex_lock
CASE(mutex) {
  pthread_mutex_t *Lock = calloc(1, Size);
  if (Bug)
    free(Lock);
  pthread_mutex_lock(Lock);
  pthread_mutex_unlock(Lock);
  free(Lock);
}

// CASE: beyond 3
// beyond: deadbyte: overflow: {{.*}}pthread_cond_signal
CASE(beyond) {
  pthread_cond_t *Conditions = calloc(Size, sizeof(pthread_cond_t));
  pthread_cond_signal(Conditions + Size - !Bug);
  free(Conditions);
}

// CASE: semaphore 221 253
// semaphore: deadbyte: use-after-free: {{.*}}sem_post
CASE(semaphore) {
  sem_t *Count = malloc(sizeof(sem_t));
  sem_init(Count, 0, Size);
  if (Bug)
    free(Count);
  sem_post(Count);
  free(Count);
}
