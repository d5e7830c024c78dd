#include "runtime/stack/Walker.h"
#include "runtime/platform/Linux.h"
#include "runtime/stack/Modules.h"

namespace deadbyte {

/// On a fiber or a signal stack, nothing says where the stack ends.
uintptr_t Walker::probeUpTo(uintptr_t High, uintptr_t Wanted) {
  constexpr size_t LargestFrame = 256 * KiB;
  if (Wanted - High > LargestFrame)
    return High;
  while (High < Wanted && isReadable(High))
    High += SmallestPage;
  return High;
}

/// Learns that the thread's stack reaches down to Sp, if no unreadable page
/// lies between. The guard page under a stack ends the search for good.
void extendStack(ThreadState &Thread, uintptr_t Sp) {
  constexpr size_t LargestStep = 64 * MiB;
  if (Thread.StackLow - Sp > LargestStep)
    return;
  while (Thread.StackLow > Sp) {
    uintptr_t Page = roundDown(Thread.StackLow - 1, SmallestPage);
    if (!isReadable(Page))
      return;
    Thread.StackLow = Page;
  }
}

FullStack::FullStack(const Caller &From, bool Interrupted,
                     uintptr_t LinkRegister) {
  constexpr int32_t Word = sizeof(uintptr_t);
  // The stack pointer of a faulting thread may be anywhere, so trust no page.
  Walker Stack(From, 0, 0);
  if (!isReadable(roundDown(From.StackPointer, Word)))
    Stack = Walker({From.ReturnAddress, From.FramePointer,
                    roundUp(From.StackPointer + 1, SmallestPage), true},
                   0, 0);
  for (bool More = true; More && Size < MaxStackDepth; Interrupted = false) {
    uintptr_t Instruction = (Stack.pc() & CodeAddressMask) - !Interrupted;
    Storage[Size++] = frameAt(Instruction);
    UnwindRule Rule = findUnwindRule(Instruction);
    // A call through a bad pointer arrives with nothing of its own pushed.
    if (Interrupted && Storage[0].Module < 0)
      Rule = LinkRegister ? UnwindRule{UnwindRule::StackPointer}
                          : UnwindRule{UnwindRule::StackPointer, Word, -Word};
    if (Interrupted && Rule.CfaBase == UnwindRule::StackPointer &&
        !Rule.ReturnAddressOffset)
      Stack.stepToLeafCaller(Rule, LinkRegister);
    else
      More = Stack.stepByRule(Rule) && Stack.pc();
  }
}

} // namespace deadbyte
