// A hash table in C: uthash as a cache with string keys.
// HELD-OUT
#include "Random.h"
#include <stdio.h>
#include <uthash.h>

struct Entry {
  char *Key;
  unsigned long Hits;
  UT_hash_handle Handle;
};

static struct Entry *Cache;

static unsigned long evictOldest(void) {
  struct Entry *Oldest = Cache;
  unsigned long Hits = Oldest->Hits;
  HASH_DELETE(Handle, Cache, Oldest);
  free(Oldest->Key);
  free(Oldest);
  return Hits;
}

int main(void) {
  uint64_t Seed = 1;
  unsigned long Sum = 0;
  for (int I = 0; I < 9000000; ++I) {
    char Key[32];
    int Length =
        snprintf(Key, sizeof Key, "user:%u", nextRandom(&Seed) % 80000);
    struct Entry *Found = NULL;
    HASH_FIND(Handle, Cache, Key, Length, Found);
    if (!Found) {
      Found = calloc(1, sizeof *Found);
      Found->Key = strdup(Key);
      HASH_ADD_KEYPTR(Handle, Cache, Found->Key, Length, Found);
    }
    ++Found->Hits;
    if (HASH_CNT(Handle, Cache) > 50000)
      Sum += evictOldest() * I;
  }
  while (Cache)
    Sum += evictOldest();
  printf("%lu\n", Sum);
}
