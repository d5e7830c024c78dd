#include "runtime/leak/ThreadView.h"
#include "runtime/platform/Linux.h"
#include "runtime/stack/UnwindRule.h"

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <signal.h>

namespace deadbyte::leak {

constinit thread_local Range AnnouncedFiber;

static Range sideStackAround(uintptr_t StackPointer) {
  stack_t Signals{};
  systemCall(SYS_sigaltstack, 0, &Signals);
  const Range ForSignals{addressOf(Signals.ss_sp),
                         addressOf(Signals.ss_sp) + Signals.ss_size};
  if (ForSignals.contains(StackPointer))
    return ForSignals;
  return AnnouncedFiber.contains(StackPointer) ? AnnouncedFiber : Range{};
}

/// There, the red zone and the scratch registers hold only what earlier calls
/// have left.
static bool isInLibrarysSystemCall(const ucontext_t &Context) {
  dl_find_object Found;
  return isAtSystemCall(Context) &&
         _dl_find_object(pointerTo(interruptedAt(Context).ReturnAddress),
                         &Found) == 0 &&
         Text(Found.dlfo_link_map->l_name).contains("/libc.so");
}

ThreadView::ThreadView(const ucontext_t &Interrupted)
    : Descriptor(pthread_self()),
      StackPointer(interruptedAt(Interrupted).StackPointer),
      Registers(allRegisters(Interrupted)),
      SideStack(sideStackAround(StackPointer)) {
  if (isInLibrarysSystemCall(Interrupted))
    Registers = callersRegisters(Interrupted);
  else
    StackPointer -= RedZoneBytes;
}

ThreadView::ThreadView(const SavedCall &Call)
    : Descriptor(pthread_self()), StackPointer(rangeOf(Call).End),
      Registers{{rangeOf(Call)}}, SideStack(sideStackAround(StackPointer)) {}

ExitingThread::ExitingThread(const SavedCall &Handler, uintptr_t ExitFunction)
    : View(Handler) {
  constexpr size_t ExitFunctionBytes = 64;
  constexpr int MostFrames = 2;
  Caller At = Handler.caller();
  size_t Count = 0;
  for (int Depth = 0; Depth < MostFrames; ++Depth) {
    const UnwindRule Rule = findUnwindRule(At.ReturnAddress - 1);
    if (Rule.CfaBase < UnwindRule::StackPointer || !Rule.ReturnAddressOffset ||
        (Rule.SavedWords >> 63) ||
        Count + __builtin_popcountll(Rule.SavedWords) >
            sizeof(Saved) / WordBytes)
      return;
    const uintptr_t Top =
        (Rule.CfaBase == UnwindRule::StackPointer ? At.StackPointer
                                                  : At.FramePointer) +
        Rule.CfaOffset;
    for (uint64_t Left = Rule.SavedWords; Left; Left &= Left - 1)
      Saved[Count++] = wordAt(Top - (__builtin_ctzll(Left) * WordBytes));
    if (At.ReturnAddress - ExitFunction <= ExitFunctionBytes) {
      View.StackPointer = Top;
      View.Registers.Parts[1] = {addressOf(Saved), addressOf(Saved + Count)};
      return;
    }
    if (Rule.FramePointerOffset)
      At.FramePointer = wordAt(Top + Rule.FramePointerOffset);
    At.ReturnAddress = wordAt(Top + Rule.ReturnAddressOffset);
    At.StackPointer = Top;
  }
}

} // namespace deadbyte::leak
