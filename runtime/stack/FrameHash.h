// Hashes the usual stack, which needs no unwind table: frame pointers, in the
// part of the thread's own stack that is known to be readable.
#ifndef DEADBYTE_RUNTIME_STACK_FRAMEHASH_H
#define DEADBYTE_RUNTIME_STACK_FRAMEHASH_H

#include "runtime/platform/Thread.h"

namespace deadbyte {

DEADBYTE_INLINE uint64_t addToHash(uint64_t Hash, uintptr_t ReturnAddress) {
  return (Hash + ReturnAddress) * GoldenRatio;
}

/// Adds the return addresses of up to Count frames, starting with Frame. False
/// if that one is elsewhere.
DEADBYTE_INLINE bool addFramesToHash(uint64_t &Hash, const ThreadState &Thread,
                                     uintptr_t Frame, size_t Count) {
  uintptr_t Low = Thread.StackLow;
  uintptr_t Highest = Thread.StackHigh - (2 * sizeof(uintptr_t));
  if (Frame < Low || Frame > Highest) [[unlikely]]
    return false;
#pragma nounroll
  for (; Count && Frame - Low <= Highest - Low; --Count) {
    Hash = addToHash(Hash, pointerTo<const uintptr_t>(Frame)[1]);
    Frame = pointerTo<const uintptr_t>(Frame)[0];
  }
  return true;
}

} // namespace deadbyte

#endif
