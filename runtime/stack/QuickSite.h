// Recognises the usual stack, which needs no unwind table: frame pointers, in
// the part of the thread's own stack that is known to be readable.
#ifndef DEADBYTE_RUNTIME_STACK_QUICKSITE_H
#define DEADBYTE_RUNTIME_STACK_QUICKSITE_H

#include "runtime/platform/Thread.h"
#include "runtime/stack/HashCache.h"
#include "runtime/stack/Modules.h"

namespace deadbyte {

/// A cycle quicker than mixHash, and enough for addresses of code.
DEADBYTE_INLINE uint64_t addToHash(uint64_t Hash, uintptr_t ReturnAddress) {
  return (Hash + ReturnAddress) * GoldenRatio;
}

/// A hash of the return addresses that follow the first in a stack of up to
/// Depth, where Frame holds the second. 0 if that frame is elsewhere.
DEADBYTE_INLINE uint64_t hashOfCallers(const ThreadState &Thread,
                                       uintptr_t Frame, size_t Depth) {
  uintptr_t Low = Thread.StackLow;
  size_t Room = Thread.StackHigh - Low - ThreadState::FrameBytes;
  // An addition need not overwrite either operand, as a subtraction does.
  uintptr_t MinusLow = opaque(-Low);
  if (Frame + MinusLow > Room) [[unlikely]]
    return 0;
  uint64_t Hash = 1;
#pragma nounroll
  while (--Depth) {
    Hash = addToHash(Hash, pointerTo<const uintptr_t>(Frame)[1]);
    Frame = pointerTo<const uintptr_t>(Frame)[0];
    if (Frame + MinusLow > Room)
      break;
    // Keeps the two tests apart, so that each fuses with its branch.
    asm volatile("");
  }
  return Hash;
}

/// By the hash of a stack and its thread.
inline constinit HashCache KnownSites;
static_assert(SiteBits <= HashCache::ValueBits);

DEADBYTE_INLINE uint64_t hashOfSite(const ThreadState &Thread, uint64_t Callers,
                                    uintptr_t ReturnAddress) {
  return addToHash(Callers + loadRelaxed(CodeGeneration) +
                       (Thread.Number * uint64_t{0x6A09E667}),
                   ReturnAddress);
}

/// What instrumented code knows of its stack. Callers is a variable of its
/// frame that starts as 0, so that the frame's calls share one walk.
struct QuickCaller {
  uintptr_t ReturnAddress;
  uintptr_t FramePointer;
  uint64_t *Callers;
};

/// The answer of captureSite if that needs no call, or else 0.
DEADBYTE_INLINE Site knownSite(const ThreadState &Thread, QuickCaller From) {
  uint64_t Above = *From.Callers;
  if (!Above)
    *From.Callers = Above =
        hashOfCallers(Thread, From.FramePointer, Settings.StackDepth);
  return KnownSites.find(hashOfSite(Thread, Above, From.ReturnAddress));
}

} // namespace deadbyte

#endif
