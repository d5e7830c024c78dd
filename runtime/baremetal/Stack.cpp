// stack/Stack.h, from frame pointers and a list of the distinct stacks.
#include "runtime/baremetal/Stack.h"
#include "runtime/platform/Thread.h"
#include "runtime/stack/Stack.h"

/// picolibc's linker script defines it.
extern "C" __attribute__((weak)) char __stack[];

namespace deadbyte {

DEADBYTE_OUTLINE_IF_BARE uintptr_t bare::stackTop() {
  constexpr uint32_t UsesProcessStack = 2;
  bool IsMain = !(controlRegister() & UsesProcessStack) &&
                stackPointer() < addressOf(__stack);
  return IsMain ? addressOf(__stack) : 0;
}

FullStack::FullStack(const Caller &From, bool /*Interrupted*/,
                     uintptr_t /*LinkRegister*/) {
  // Other code keeps anything in r7, even a device's address. So a link is
  // followed only up the stack, and only a short way if its top is unknown.
  constexpr size_t LongestBlindStep = KiB;
  constexpr uintptr_t ExceptionReturn = 0xFF000000;
  const uintptr_t Top = bare::stackTop();
  uintptr_t Below = bare::stackPointer();
  uintptr_t Link = From.FramePointer;
  for (uintptr_t Return = From.ReturnAddress;
       Return % 2 && Return < ExceptionReturn && Size < MaxStackDepth;) {
    // Its lowest bit says Thumb, and the byte before it is in the call.
    Storage[Size++] = {Return - 2};
    if (Link % sizeof(Link) || Link <= Below ||
        Link > (Top ? Top : Below + LongestBlindStep) - (2 * sizeof(Link)))
      break;
    Below = Link;
    Return = pointerTo<uintptr_t>(Below)[1];
    Link = pointerTo<uintptr_t>(Below)[0];
  }
}

static_assert(SiteBits == Interned::NumberBits);

Site captureSite(const Caller &From) {
  // Recursion makes new stacks without end, so late ones keep few frames.
  constexpr Site FullSites = 127;
  constexpr size_t LateDepth = 2;
  const FullStack Seen(From);
  size_t Depth = min<size_t>(Seen.frames().Size, Settings.StackDepth);
  for (unsigned Limit = FullSites;; Limit = Interned::MostValues) {
    const Site Found = bare::Sites.add(thisThread().Number, Seen.frames().Data,
                                       Depth * sizeof(Frame), Limit);
    if (Found || Limit != FullSites)
      return Found;
    Depth = min(Depth, LateDepth);
  }
}

Frames framesOf(Site Where) {
  const Interned &Found = bare::Sites[Where];
  return {Found.as<Frame>(), Found.size() / sizeof(Frame)};
}

Site withoutThread(Site Where) { return Where; }

} // namespace deadbyte
