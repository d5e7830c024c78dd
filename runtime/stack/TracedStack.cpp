#include "runtime/stack/TracedStack.h"
#include "runtime/base/RecentCounts.h"
#include "runtime/stack/Depot.h"
#include "runtime/stack/QuickSite.h"
#include "runtime/stack/Walker.h"

namespace deadbyte {

static constinit HashCache::FirstTable FirstByExactHash;
constinit HashCache TracedStack::ByExactHash(FirstByExactHash);

/// Steps to the next instrumented frame. Returns the return address in the
/// prebuilt function that it called, or 0 if there is no such frame in reach.
static __attribute__((noinline)) uintptr_t crossPrebuilt(Walker &Shared) {
  // Most of a thread's stacks end alike.
  static constinit thread_local uint64_t LatestEnd;
  Walker Stack = Shared;
  const uint64_t Place = mixHash(Stack.stackPointer(), Stack.pc());
  if (Place == LatestEnd)
    return 0;
  uintptr_t Inner = 0;
  for (unsigned Steps = 0; Steps < MaxStackDepth; ++Steps) {
    const CallRule Rule = Stack.rule();
    if (Rule.IsInstrumented && Stack.isLinked(Rule)) {
      if (Stack.framePointer() == StartingFrame)
        break;
      Shared = Stack;
      return Inner;
    }
    Inner = Stack.pc();
    if (!Stack.step(Rule))
      break;
  }
  LatestEnd = Place;
  return 0;
}

void TracedStack::keep(uintptr_t Pc) {
  Storage[Size++] = __builtin_bit_cast(Frame, Pc);
  Hash = addToHash(Hash, Pc);
}

/// Keeps frames for as long as each leads to its caller. Says whether it
/// stopped at one that does not.
__attribute__((noinline)) bool TracedStack::followLinks(Walker &Shared) {
  for (Walker Stack = Shared; Size < Depth; keep(Stack.pc())) {
    const CallRule Rule = Stack.rule();
    if (!Stack.isLinked(Rule)) {
      Shared = Stack;
      return true;
    }
    if (!Stack.step(Rule))
      break;
  }
  return false;
}

/// A whole program may run under a prebuilt test runner or event loop, and a
/// walk through that takes several times as long as the rest of a malloc.
static bool isTooFrequent(uint64_t Quick) {
  static constinit RecentCounts Crossings;
  return Quick && Crossings.add(Quick) >= 1000;
}

TracedStack::TracedStack(const Caller &From, unsigned Wanted, uint64_t Quick)
    : Quick(Quick), Depth(Wanted) {
  ThreadState &Thread = thisThread();
  Walker Stack = walkerFrom(From, Thread);
  keep(Stack.pc());
  if (From.Foreign &&
      !Stack.leavePrebuilt(Depth - 1, [&](uintptr_t Pc) { keep(Pc); }))
    return;
  while (followLinks(Stack)) {
    const uintptr_t First = Stack.pc();
    const uintptr_t Last = crossPrebuilt(Stack);
    if (!Last) {
      if (Links == Chain::Whole && (Stack.canStepByFramePointer() ||
                                    Stack.framePointer() - Thread.StackLow <
                                        Thread.StackHigh - Thread.StackLow))
        Links = Chain::RunsOn;
      return;
    }
    if (Links == Chain::Whole && isTooFrequent(Quick)) {
      Depth = Size;
      return;
    }
    Links = Chain::Broken;
    Depth = min<unsigned>(Depth + 1 + (Last != First), Settings.StackDepth);
    if (Last != First && Size + 1 < Depth)
      keep(Last);
    keep(Stack.pc());
  }
}

Site TracedStack::intern() {
  // A signal handler that counts a reference may find its thread in here.
  static constinit thread_local bool Interning;
  if (Interning)
    return 0;
  Interning = true;
  for (unsigned I = 0; I < Size; ++I)
    Storage[I] = frameAt(Storage[I].Offset - 1);
  // A fiber's outermost frame may return to any value.
  while (Size > 1 && Storage[Size - 1].Module < 0)
    --Size;
  const Site Interned = internSite({Storage, Size}, thisThread().Number);
  Interning = false;
  return Interned;
}

/// Each thread has a few tickets for each stack, and a used one is an entry.
bool TracedStack::admitQuickHash(uint64_t Exact) {
  constexpr unsigned Tickets = 32;
  auto Ticket = [First = mixHash(Exact, thisThread().Number)](unsigned Nth) {
    return mixHash(First, Nth);
  };
  if (ByExactHash.find(Ticket(Tickets - 1)))
    return false;
  unsigned Nth = 0;
  while (Nth < Tickets - 1 && ByExactHash.find(Ticket(Nth)))
    ++Nth;
  ByExactHash.add(Ticket(Nth), 1);
  return true;
}

} // namespace deadbyte
