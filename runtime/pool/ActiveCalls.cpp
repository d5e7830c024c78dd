#include "runtime/pool/ActiveCalls.h"
#include "runtime/pool/Surroundings.h"

namespace deadbyte::pool {

PoolThread &startPoolThread(ThreadState &Thread) {
  return *(Thread.Pools = allocateZeroed<PoolThread>());
}

static void dropInactive(CallStack &Calls) {
  for (const ActiveCall *Last = nullptr;
       (Last = Calls.innermost()) &&
       !isFrameActive(Last->Frame, Last->ReturnAddress);)
    Calls.pop();
}

void dropFinishedCalls(PoolThread &Thread, uintptr_t Frame,
                       const PoolRule &Rule) {
  CallStack &Calls = Thread.Calls;
  dropInactive(Calls);
  // A function with several rules has a call for each.
  size_t Depth = Calls.size();
  for (const ActiveCall *Each = Calls.innermost(); Each && Each->Frame == Frame;
       Each = Calls.outerOf(*Each), --Depth)
    if (Each->Rule == &Rule) {
      Calls.shortenTo(Depth - 1);
      return;
    }
}

/// This thread's calls, without those that have been left.
static DEADBYTE_OUTLINE_IF_BARE const CallStack &activeCalls() {
  static constinit CallStack None{};
  PoolThread *Thread = thisThread().Pools;
  // On bare metal each hook has set it, and entries come only from hooks.
  if (IsHosted && !Thread)
    return None;
  dropInactive(Thread->Calls);
  return Thread->Calls;
}

const ActiveCall *innermostCallOf(const Heap &Of) {
  return findCall(activeCalls(),
                  [&](const ActiveCall &Each) { return Each.Of == &Of; });
}

const ActiveCall *enclosingCall(const PoolThread &Thread, const Heap &Of,
                                uintptr_t Key, uintptr_t Frame) {
  const ActiveCall *Found = findCall(Thread.Calls, [&](const ActiveCall &Each) {
    return Each.Frame != Frame &&
           (!Each.HidesCalls ||
            (Each.Of == &Of &&
             (Each.Key == Key || Each.Key == NoKey || Key == NoKey)));
  });
  return Found && Found->HidesCalls ? Found : nullptr;
}

bool isAnyCallActive() {
  for (const ThreadState *Each = firstThread(); Each;
       Each = IsHosted ? Each->Next : nullptr)
    if (Each->Pools && !Each->Pools->Calls.empty())
      return true;
  return false;
}

const ActiveCall *runningCallOf(const Heap &Of) {
  const ActiveCall *Found =
      findCall(activeCalls(), [&](const ActiveCall &Each) {
        return Each.Of == &Of || !Each.HidesAccesses;
      });
  return Found && Found->HidesAccesses ? Found : nullptr;
}

bool isBeingClosed(const Pool &Doomed) {
  return findCall(activeCalls(), [&](const ActiveCall &Each) {
    if (Each.Of == Doomed.Of && Each.Closing)
      for (const Pool *Up = &Doomed; Up; Up = Up->Parent)
        if (Up == Each.Closing)
          return true;
    return false;
  });
}

uintptr_t enterCallback(uintptr_t Argument) {
  PoolThread *Thread = thisThread().Pools;
  if ((IsHosted && !Thread) || Thread->Calls.empty())
    return 0;
  ActiveCall &Call = *Thread->Calls.innermost();
  // What an allocation calls through a pointer is its source of memory.
  if (!Call.HidesAccesses || Call.Key == Argument ||
      Call.Role == PoolRole::Alloc || Call.Role == PoolRole::Realloc ||
      Call.Role == PoolRole::Create)
    return 0;
  uintptr_t Token = (2 * Thread->Calls.size()) + Call.HidesCalls;
  Call.HidesCalls = Call.HidesAccesses = false;
  return Token;
}

void leaveCallback(uintptr_t Token) {
  if (!Token)
    return;
  CallStack &Calls = poolThreadOf(thisThread()).Calls;
  if (Calls.size() < Token / 2)
    return;
  Calls.shortenTo(Token / 2);
  ActiveCall &Call = *Calls.innermost();
  Call.HidesAccesses = true;
  Call.HidesCalls = Token % 2;
}

} // namespace deadbyte::pool
