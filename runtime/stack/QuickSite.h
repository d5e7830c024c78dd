// Recognises the usual stack, which needs no unwind table: frame pointers, in
// the part of the thread's own stack that is known to be readable.
#ifndef DEADBYTE_RUNTIME_STACK_QUICKSITE_H
#define DEADBYTE_RUNTIME_STACK_QUICKSITE_H

#include "runtime/platform/Thread.h"
#include "runtime/stack/HashCache.h"
#include "runtime/stack/Modules.h"

namespace deadbyte {

/// Quicker than mixHash, and enough for addresses of code. The multiplier needs
/// no register.
DEADBYTE_INLINE uint64_t addToHash(uint64_t Hash, uintptr_t ReturnAddress) {
  return (Hash + ReturnAddress) * 0x7FEB352D;
}

/// A hash of the return addresses that follow the first in a stack of up to
/// Depth, where Frame holds the second. 0 if that frame is elsewhere.
DEADBYTE_INLINE uint64_t hashOfCallers(const ThreadState &Thread,
                                       uintptr_t Frame, size_t Depth) {
  // Unlike the thread's own bound, this one takes no register.
  const uintptr_t Low = addressOf(__builtin_frame_address(0));
  const uintptr_t High = Thread.StackHigh - ThreadState::FrameBytes;
  auto IsReadable = [&] {
    if (Frame > High)
      return false;
    // Keeps the tests apart, so that each fuses with its branch.
    asm volatile("");
    return Frame >= Low;
  };
  if (!IsReadable() || Low < Thread.StackLow) [[unlikely]]
    return 0;
  uint64_t Hash = 1;
  if (!--Depth) [[unlikely]]
    return Hash;
#pragma nounroll
  for (;;) {
    Hash = addToHash(Hash, pointerTo<const uintptr_t>(Frame)[1]);
    if (!--Depth)
      break;
    Frame = pointerTo<const uintptr_t>(Frame)[0];
    if (!IsReadable())
      break;
  }
  return Hash;
}

/// By the hash of a stack and its thread.
inline constinit HashCache::FirstTable FirstKnownSites;
inline constinit HashCache KnownSites(FirstKnownSites);
static_assert(SiteBits <= HashCache::ValueBits);

DEADBYTE_INLINE uint64_t hashOfSite(const ThreadState &Thread, uint64_t Callers,
                                    uintptr_t ReturnAddress) {
  return (Callers + loadRelaxed(CodeGeneration) +
          (Thread.Number * uint64_t{0x6A09E667}) + ReturnAddress) *
         GoldenRatio;
}

/// What instrumented code knows of its stack. Callers is a variable of its
/// frame that starts as 0, so that the frame's calls share one walk.
struct QuickCaller {
  /// The entry point's own, which links to the caller's.
  const uintptr_t *Frame;
  uint64_t *Callers;
};

/// The answer of captureSite if that needs no call, or else 0.
DEADBYTE_INLINE Site knownSite(const ThreadState &Thread, QuickCaller From) {
  uint64_t Above = *From.Callers;
  if (!Above)
    *From.Callers = Above =
        hashOfCallers(Thread, From.Frame[0], Settings.StackDepth);
  return KnownSites.find(hashOfSite(Thread, Above, From.Frame[1]));
}

} // namespace deadbyte

#endif
