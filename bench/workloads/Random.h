// The same numbers in every build, for making inputs.
#ifndef DEADBYTE_BENCH_RANDOM_H
#define DEADBYTE_BENCH_RANDOM_H

#include <stdint.h>

static inline uint32_t nextRandom(uint64_t *State) {
  *State = (*State * 6364136223846793005U) + 1442695040888963407U;
  return (uint32_t)(*State >> 33);
}

#endif
