#include "runtime/pool/ActiveCalls.h"
#include "runtime/pool/Surroundings.h"

namespace deadbyte::pool {

PoolThread &startPoolThread(ThreadState &Thread) {
  return *(Thread.Pools = allocateZeroed<PoolThread>());
}

static void dropInactive(Vector<ActiveCall> &Calls) {
  while (!Calls.empty() &&
         !isFrameActive(Calls.back().Frame, Calls.back().ReturnAddress))
    Calls.pop();
}

void dropFinishedCalls(PoolThread &Thread, uintptr_t Frame,
                       const PoolRule &Rule) {
  Vector<ActiveCall> &Calls = Thread.Calls;
  dropInactive(Calls);
  // A function with several rules has a call for each.
  for (size_t I = Calls.size(); I && Calls[I - 1].Frame == Frame; --I)
    if (Calls[I - 1].Rule == &Rule)
      Calls.truncate(I - 1);
}

/// Looks from the innermost call outwards.
template <typename Predicate>
static const ActiveCall *findCall(Predicate Matches) {
  PoolThread *Thread = thisThread().Pools;
  if (!Thread)
    return nullptr;
  dropInactive(Thread->Calls);
  for (const ActiveCall *Each = Thread->Calls.end();
       Each != Thread->Calls.begin();)
    if (Matches(*--Each))
      return Each;
  return nullptr;
}

const ActiveCall *innermostCallOf(const Heap &Of) {
  return findCall([&](const ActiveCall &Each) { return Each.Of == &Of; });
}

const ActiveCall *enclosingCall(const PoolThread &Thread, const Heap &Of,
                                uintptr_t Key, uintptr_t Frame) {
  for (size_t I = Thread.Calls.size(); I--;) {
    const ActiveCall &Each = Thread.Calls[I];
    if (Each.Frame == Frame)
      continue;
    if (!Each.HidesCalls)
      break;
    if (Each.Of == &Of &&
        (Each.Key == Key || Each.Key == NoKey || Key == NoKey))
      return &Each;
  }
  return nullptr;
}

bool isAnyCallActive() {
  for (const ThreadState *Each = firstThread(); Each; Each = Each->Next)
    if (Each->Pools && !Each->Pools->Calls.empty())
      return true;
  return false;
}

bool isInsideAllocator(const Heap &Of) {
  const ActiveCall *Found = findCall([&](const ActiveCall &Each) {
    return Each.Of == &Of || !Each.HidesAccesses;
  });
  return Found && Found->HidesAccesses;
}

bool isBeingClosed(const Pool &Doomed) {
  return findCall([&](const ActiveCall &Each) {
    if (Each.Of == Doomed.Of && Each.Closing)
      for (const Pool *Up = &Doomed; Up; Up = Up->Parent)
        if (Up == Each.Closing)
          return true;
    return false;
  });
}

uintptr_t enterCallback(uintptr_t Argument) {
  PoolThread *Thread = thisThread().Pools;
  if (!Thread || Thread->Calls.empty())
    return 0;
  ActiveCall &Call = Thread->Calls.back();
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
  Vector<ActiveCall> &Calls = poolThreadOf(thisThread()).Calls;
  if (Calls.size() < Token / 2)
    return;
  Calls.truncate(Token / 2);
  Calls.back().HidesAccesses = true;
  Calls.back().HidesCalls = Token % 2;
}

} // namespace deadbyte::pool
