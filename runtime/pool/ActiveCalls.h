// The hooked calls that a thread is inside. A call that was left by longjmp or
// by an exception is dropped when its frame is found to be gone.
#ifndef DEADBYTE_RUNTIME_POOL_ACTIVECALLS_H
#define DEADBYTE_RUNTIME_POOL_ACTIVECALLS_H

#include "runtime/platform/Thread.h"
#include "runtime/pool/Pools.h"

namespace deadbyte {

namespace pool {

constexpr Ending endingOf(PoolRole Role) {
  if (Role == PoolRole::Reset)
    return Ending::Reset;
  return Role == PoolRole::Destroy ? Ending::Destroy : Ending::Free;
}

struct ActiveCall {
#ifndef __linux__
  ActiveCall *Outer;
#endif
  /// Whether its allocator's calls to itself are part of this one event.
  bool HidesCalls;
  /// Whether the code that runs is the allocator's, and not a callback.
  bool HidesAccesses;
  PoolRole Role;
  Site Where;
  uintptr_t Frame;
  uintptr_t ReturnAddress;
  const PoolRule *Rule;
  Heap *Of;
  uintptr_t Key;
  /// The pointer that the real function was given.
  uintptr_t Ptr;
  /// The root of the pools that end with this call.
  Pool *Closing;
};

#ifdef __linux__
struct CallStack : Vector<ActiveCall> {
  ActiveCall *innermost() const { return empty() ? nullptr : &back(); }
  ActiveCall *outerOf(const ActiveCall &Call) const {
    return &Call == begin() ? nullptr : begin() + (&Call - begin() - 1);
  }
  /// Adds what next() gave.
  void commit() { truncate(size() + 1); }
  void shortenTo(size_t Most) { truncate(min(size(), Most)); }
};
#else
/// The same as a list, which takes less code to walk and to grow.
class CallStack {
public:
  size_t size() const { return Size; }
  bool empty() const { return !Top; }
  ActiveCall *innermost() const { return Top; }
  static ActiveCall *outerOf(const ActiveCall &Call) { return Call.Outer; }

  ActiveCall &next() {
    return *(Spare ? Spare : Spare = allocateZeroed<ActiveCall>());
  }
  void commit() {
    moveFirst(Spare, Top);
    ++Size;
  }
  void pop() { shortenTo(Size - 1); }
  DEADBYTE_OUTLINE_IF_BARE void shortenTo(size_t Most) {
    for (; Size > Most; --Size)
      moveFirst(Top, Spare);
  }

private:
  static void moveFirst(ActiveCall *&From, ActiveCall *&To) {
    ActiveCall *Moved = From;
    From = Moved->Outer;
    Moved->Outer = To;
    To = Moved;
  }

  ActiveCall *Top;
  ActiveCall *Spare;
  size_t Size;
};
#endif

} // namespace pool

struct PoolThread {
  pool::CallStack Calls;
#ifdef __linux__
  /// Pools that it has used, by a hash of their keys. They may have ended.
  static constexpr unsigned RecentBits = 6;
  pool::Pool *Recent[1U << RecentBits];
  /// A signal handler that finds this set must not wait for a zone.
  bool HoldsLock;
  /// The zone that it holds, and the one where its new pools go.
  unsigned char Held;
  unsigned char Home;
  unsigned Collisions;
  /// The tiles that it has claimed.
  uintptr_t ClaimBegin;
  uintptr_t ClaimEnd;
#endif
};

namespace pool {

PoolThread &startPoolThread(ThreadState &Thread);
DEADBYTE_INLINE PoolThread &poolThreadOf(ThreadState &Thread) {
  // On bare metal each hook has set it.
  return !IsHosted || Thread.Pools ? *Thread.Pools : startPoolThread(Thread);
}

/// Drops the calls that were left without a return, now that the function with
/// this frame starts one for Rule.
void dropFinishedCalls(PoolThread &Thread, uintptr_t Frame,
                       const PoolRule &Rule);

/// The innermost of some calls that Matches accepts, or null.
template <typename Predicate>
DEADBYTE_ALWAYS_INLINE const ActiveCall *findCall(const CallStack &Calls,
                                                  Predicate Matches) {
  const ActiveCall *Each = Calls.innermost();
  while (Each && !Matches(*Each))
    Each = Calls.outerOf(*Each);
  return Each;
}

/// The innermost call of an allocator that this thread is inside, or null.
const ActiveCall *innermostCallOf(const Heap &Of);
/// The call of which one to the same pool, made by the function with this
/// frame, is only a part. Null if there is none.
const ActiveCall *enclosingCall(const PoolThread &Thread, const Heap &Of,
                                uintptr_t Key, uintptr_t Frame);
/// Whether any thread is inside any allocator.
bool isAnyCallActive();
/// The innermost call of an allocator, if the code that is running is its own.
const ActiveCall *runningCallOf(const Heap &Of);
/// Whether one of this thread's calls is about to reset or end the pool.
bool isBeingClosed(const Pool &Doomed);

/// The allocator calls through a pointer. Unless Argument shows the callee to
/// be part of the allocator, it is the program's own code. Returns what
/// leaveCallback needs.
uintptr_t enterCallback(uintptr_t Argument);
void leaveCallback(uintptr_t Token);

} // namespace pool
} // namespace deadbyte

#endif
