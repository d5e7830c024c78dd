#include "runtime/entry/Diagnosis.h"
#include "runtime/base/Bytes.h"
#include "runtime/block/Faults.h"
#include "runtime/entry/FaultingInstruction.h"
#include "runtime/heap/Lookup.h"
#include "runtime/leak/Registers.h"

#include <string.h>

namespace deadbyte {

using leak::Range;
using leak::WordBytes;

static bool isMemoryFault(const siginfo_t &Info) {
  return Info.si_code > 0 &&
         (Info.si_signo == SIGSEGV || Info.si_signo == SIGBUS);
}

/// Returns the pointer, or 0.
static uintptr_t findFillPointer(const FollowedPointers &Used) {
  const uintptr_t Values[] = {Used.Base, Used.Target, Used.Second};
  for (uintptr_t Value : Values)
    if (asFillPointer(Value))
      return Value;
  return 0;
}

bool followedFillPointer(const siginfo_t &Info, const ucontext_t &Context) {
  return isMemoryFault(Info) && findFillPointer(followedPointers(Context));
}

/// Calls Visit with the blocks that the registers point to, and then with those
/// of the innermost frames, until it returns false. Tier counts those places.
static void forEachBlockAtHand(const ucontext_t &Context,
                               FunctionRef<bool(const Block &, int)> Visit) {
  const Caller At = leak::interruptedAt(Context);
  const uintptr_t Top = roundDown(At.StackPointer, WordBytes);
  constexpr size_t Near = 512;
  const uintptr_t FrameEnd =
      At.FramePointer - Top < Near ? At.FramePointer : Top;
  const Range Places[] = {leak::generalRegisters(Context),
                          {Top - leak::RedZoneBytes, FrameEnd},
                          {FrameEnd, FrameEnd + (Near / 4)}};
  int Tier = 0;
  for (Range Words : Places) {
    for (uintptr_t Word = Words.Begin; Word < Words.End; Word += WordBytes) {
      Block Found;
      if (isReadable(Word) && findBlock(leak::wordAt(Word), Found) &&
          !Visit(Found, Tier))
        return;
    }
    ++Tier;
  }
}

static bool holdsFreshPointer(const Block &Live) {
  constexpr size_t MostSearched = 4 * KiB;
  const uintptr_t End = Live.Address + min(Live.Size, MostSearched);
  for (uintptr_t At = roundUp(Live.Address, WordBytes); At + WordBytes <= End;
       At += WordBytes)
    if (isReadable(At) && leak::wordAt(At) == repeated(FreshByte))
      return true;
  return false;
}

/// Finds the block that a fill pointer came from, if only one suggests itself.
static bool findSource(const ucontext_t &Context, Kind Which, Block &Source) {
  int FoundIn = -1;
  bool Unique = true;
  forEachBlockAtHand(Context, [&](const Block &Each, int Tier) {
    if (FoundIn >= 0 && Tier > FoundIn)
      return false;
    if (Which == Kind::UseAfterFree ? Each.Live || Each.Size < WordBytes
                                    : !Each.Live || !holdsFreshPointer(Each))
      return true;
    Unique = FoundIn < 0 || Source.Address == Each.Address;
    Source = Each;
    FoundIn = Tier;
    return Unique;
  });
  return FoundIn >= 0 && Unique;
}

static bool diagnoseFill(const ucontext_t &Context,
                         const FollowedPointers &Used, Diagnosis &Found) {
  const uintptr_t Value = findFillPointer(Used);
  if (!Value)
    return false;
  const FillPointer &Fill = *asFillPointer(Value);
  Found.Which = Fill.Which;
  Found.Address = Value;
  Found.Line << (Value == Used.Target ? "call" : "access") << " through "
             << Fill;
  Block Source;
  if (Value == Used.Target && findNearestBlock(Used.TargetHolder, Source))
    describePlace(Found.Line << ", ", Used.TargetHolder, Source);
  else if (Found.Which != Kind::Overflow &&
           findSource(Context, Found.Which, Source))
    Found.Line << ", probably from this " << Source.Size << "-byte block";
  else
    return true;
  Found.Subject = Source;
  return true;
}

static size_t distance(uintptr_t Address, const Block &From) {
  return Address < From.Address ? From.Address - Address : Address - From.end();
}

/// The nearest address of the heap, if a fault there can only be an overrun.
static uintptr_t findHeapEdge(uintptr_t Address) {
  for (size_t Step = 0; Step <= HugePageSize; Step += Granule) {
    const uintptr_t Places[] = {roundUp(Address + 1 - Step, Granule) - 1,
                                roundDown(Address + Step, Granule)};
    // Slots have unused addresses around them. A large block's neighbour is
    // anyone's, and only its first page is reached by running over.
    for (uintptr_t Edge : Places)
      if (const Span *Owner = spanAt(Edge))
        return !Owner->IsLarge ||
                       max(Edge, Address) - min(Edge, Address) <= pageSize()
                   ? Edge
                   : 0;
  }
  return 0;
}

static bool isAllHeap(uintptr_t From, uintptr_t To) {
  for (uintptr_t At = min(From, To); At < max(From, To); At += Granule)
    if (!spanAt(At))
      return false;
  return true;
}

static bool findOverrun(const ucontext_t &Context, const FollowedPointers &Used,
                        uintptr_t Address, Block &Blamed) {
  // The program may protect its own blocks.
  if (findBlock(Address, Blamed))
    return false;
  // As far as a 32-bit index reaches in an array of pointers.
  constexpr size_t FarthestIndex = size_t{8} << 32;
  if (findBlock(Used.Base, Blamed) && !Used.Target &&
      distance(Address, Blamed) < FarthestIndex)
    return true;
  const uintptr_t Edge = findHeapEdge(Address);
  if (!Edge)
    return false;
  // A loop that ran off the heap has passed other blocks on its way.
  bool AtHand = false;
  forEachBlockAtHand(Context, [&](const Block &Each, int) {
    AtHand = Each.Live && isAllHeap(Each.Address, Edge);
    Blamed = Each;
    return !AtHand;
  });
  return AtHand || (!spanAt(Edge)->IsLarge && (findNearestBlock(Edge, Blamed)));
}

static bool isStackOverflow(const ucontext_t &Context, uintptr_t Address) {
  const uintptr_t Top = leak::interruptedAt(Context).StackPointer;
  constexpr size_t LargestFrame = 1024 * MiB;
  return Top - Address - 1 < 4 * KiB ||
         (Address - Top < LargestFrame && !isReadable(roundDown(Top, 8)));
}

static bool diagnoseHeap(const ucontext_t &Context, Diagnosis &Found) {
  const FollowedPointers Used = followedPointers(Context);
  if (diagnoseFill(Context, Used, Found))
    return true;
  Block Blamed;
  if (!Found.Address || isStackOverflow(Context, Found.Address))
    return false;
  if (loadAcquire(PoolObservers.IsValidRange) &&
      PoolObservers.FindUnmapped(Found.Address, Blamed))
    Found.Which = Kind::UseAfterFree;
  else if (findOverrun(Context, Used, Found.Address, Blamed))
    Found.Which =
        Found.Address < Blamed.Address ? Kind::Underflow : Kind::Overflow;
  else
    return false;
  Found.Subject = Blamed;
  Found.Line << accessOf(Context, Found.Address) << " unmapped memory, ";
  describePlace(Found.Line, Found.Address, Blamed);
  return true;
}

static void describeCrash(const siginfo_t &Info, const ucontext_t &Context,
                          Output &Line) {
  const uintptr_t Address = addressOf(Info.si_addr);
  Line << "SIG" << sigabbrev_np(Info.si_signo) << ", ";
  if (Info.si_code <= 0)
    Line << "sent by "
         << (Info.si_pid == processId() ? "the program" : "another process");
  else if (Info.si_signo == SIGFPE)
    Line << (Info.si_code == FPE_INTDIV ? "integer division by zero or overflow"
                                        : "arithmetic fault");
  else if (!isMemoryFault(Info))
    Line << "a trap or an illegal instruction";
  else if (Info.si_code == SI_KERNEL)
    Line << "access through a wild or misaligned pointer";
  else if (isStackOverflow(Context, Address))
    Line << "stack overflow";
  else
    Line << accessOf(Context, Address) << " address " << Hex{Address}
         << (Address < pageSize() ? ", through a null pointer" : "");
}

void diagnose(const siginfo_t &Info, const ucontext_t &Context,
              Diagnosis &Found) {
  if (isMemoryFault(Info)) {
    Found.Address = addressOf(Info.si_addr);
    if (diagnoseHeap(Context, Found))
      return;
  }
  describeCrash(Info, Context, Found.Line);
}

} // namespace deadbyte
