// Recognises the usual stack, which needs no unwind table: frame pointers, in
// the part of the thread's own stack that is known to be readable.
#ifndef DEADBYTE_RUNTIME_STACK_QUICKSITE_H
#define DEADBYTE_RUNTIME_STACK_QUICKSITE_H

#include "runtime/platform/Thread.h"
#include "runtime/stack/HashCache.h"
#include "runtime/stack/Modules.h"

namespace deadbyte {

DEADBYTE_INLINE uint64_t addToHash(uint64_t Hash, uintptr_t ReturnAddress) {
  return (Hash + ReturnAddress) * GoldenRatio;
}

/// Adds the return addresses of up to Count frames, starting with Frame. False
/// if that one is elsewhere.
DEADBYTE_INLINE bool addFramesToHash(uint64_t &Hash, const ThreadState &Thread,
                                     uintptr_t Frame, size_t Count) {
  uintptr_t Low = Thread.StackLow;
  size_t Room = Thread.StackHigh - Low - ThreadState::FrameBytes;
  // An addition need not overwrite either operand, as a subtraction does.
  uintptr_t MinusLow = opaque(-Low);
  if (Frame + MinusLow > Room) [[unlikely]]
    return false;
  if (!Count) [[unlikely]]
    return true;
#pragma nounroll
  do {
    Hash = addToHash(Hash, pointerTo<const uintptr_t>(Frame)[1]);
    Frame = pointerTo<const uintptr_t>(Frame)[0];
  } while (Frame + MinusLow <= Room && --Count);
  return true;
}

/// By the hash of a stack and its thread.
inline constinit HashCache KnownSites;
static_assert(SiteBits <= HashCache::ValueBits);

DEADBYTE_INLINE uint64_t hashOfThread(const ThreadState &Thread) {
  return (loadRelaxed(CodeGeneration) + Thread.Number) * GoldenRatio;
}

/// False if the stack is not the usual one.
DEADBYTE_INLINE bool hashSite(uint64_t &Hash, const ThreadState &Thread,
                              const Caller &From) {
  Hash = addToHash(hashOfThread(Thread), From.ReturnAddress);
  return !From.Foreign && addFramesToHash(Hash, Thread, From.FramePointer,
                                          Settings.StackDepth - 1);
}

/// The answer of captureSite if that needs no call, or else 0.
DEADBYTE_INLINE Site knownSite(const ThreadState &Thread, const Caller &From) {
  uint64_t Hash = 0;
  return hashSite(Hash, Thread, From) ? KnownSites.find(Hash) : 0;
}

} // namespace deadbyte

#endif
