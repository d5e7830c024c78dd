// stack/Stack.h, from frame pointers and a list of the distinct stacks.
#include "runtime/baremetal/Stack.h"
#include "runtime/base/Bytes.h"
#include "runtime/platform/Thread.h"
#include "runtime/stack/Stack.h"

/// picolibc's linker script defines it.
extern "C" __attribute__((weak)) char __stack[];

namespace deadbyte {

uintptr_t bare::stackTop() {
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

namespace {
/// A site is a place in the list of these. The frames follow each.
struct Stored {
  Stored *Next;
  uint16_t Thread;
  uint16_t Depth;

  Frame *frames() { return reinterpret_cast<Frame *>(this + 1); }
};
} // namespace

static constinit Stored NoSite{};

static Stored &storedAt(Site Where) {
  Stored *Found = &NoSite;
  while (Where--)
    Found = Found->Next;
  return *Found;
}

Site captureSite(const Caller &From) {
  // Recursion makes new stacks without end, so late ones keep few frames.
  constexpr Site FullSites = 128;
  constexpr size_t LateDepth = 2;
  const FullStack Seen(From);
  const Frame *Wanted = Seen.frames().Data;
  const uint32_t Thread = thisThread().Number;
  size_t Depth = min<size_t>(Seen.frames().Size, Settings.StackDepth);
  Stored *Each = &NoSite;
  for (Site Number = 1; !(Number >> SiteBits); ++Number) {
    if (Number == FullSites)
      Depth = min(Depth, LateDepth);
    if (!Each->Next) {
      Each->Next = static_cast<Stored *>(
          tryAllocateInternal(sizeof(Stored) + (Depth * sizeof(Frame))));
      if (!Each->Next)
        break;
      Each->Next->Thread = Thread;
      Each->Next->Depth = Depth;
      copyBytes(Each->Next->frames(), Wanted, Depth * sizeof(Frame));
    }
    Each = Each->Next;
    size_t Same = 0;
    if (Each->Depth != Depth || Each->Thread != Thread)
      continue;
    while (Same < Depth && Each->frames()[Same].Offset == Wanted[Same].Offset)
      ++Same;
    if (Same == Depth)
      return Number;
  }
  return 0;
}

Frames framesOf(Site Where) {
  Stored &Found = storedAt(Where);
  return {Found.frames(), Found.Depth};
}

uint32_t threadOf(Site Where) { return storedAt(Where).Thread; }

Site withoutThread(Site Where) { return Where; }

} // namespace deadbyte
