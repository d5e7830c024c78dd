#include "runtime/leak/Scan.h"
#include "runtime/leak/Exemptions.h"
#include "runtime/leak/Lost.h"
#include "runtime/leak/Marker.h"
#include "runtime/refs/linux/Libraries.h"

namespace deadbyte::leak {

namespace {

class Scanner {
public:
  Scanner(const ScanRequest &Request, ScanResult &Result)
      : Request(Request), Result(Result), World(Request.AtExit),
        Blocks(Request.FirstSerial, !World.isComplete(), Reader),
        Marks(Blocks,
              Request.WantsPossible ? Mark::Reachable : Mark::Possible) {}
  void run();

private:
  void mark(Roots &From);
  void pinUnmarked(FunctionRef<bool(Node)> IsExempt);
  bool isImmortal(Node Each);
  bool isExcused(Node Each);
  void inspect(const Roots &From);
  void forEachPointerToCounted(
      const Roots &From,
      FunctionRef<void(const HeapPointer &, const Block &)> Visit);
  void tally();

  const ScanRequest &Request;
  ScanResult &Result;
  StoppedWorld World;
  MemoryReader Reader;
  Graph Blocks;
  Marker Marks;
};

} // namespace

void Scanner::pinUnmarked(FunctionRef<bool(Node)> IsExempt) {
  if (Marks.anyUnmarked())
    Blocks.forEachNode([&](Node Each) {
      if (Each.mark() == Mark::None && IsExempt(Each))
        Marks.pin(Each);
    });
}

bool Scanner::isImmortal(Node Each) {
  bool Found = false;
  if (refs::cpython::hasImmortals())
    Blocks.forEachPiece(Each, [&](const Piece &First) {
      Found = refs::cpython::isImmortalString(First.Begin + First.Shift,
                                              First.End - First.Begin);
      return false;
    });
  return Found;
}

bool Scanner::isExcused(Node Each) {
  if (wasAllocatedInPause(Each.serial(), Each.site()))
    return Result.HiddenByPause = true;
  if (Request.Reported.find(Each.serial()))
    return Result.StillLost = true;
  return isImmortal(Each) ||
         ((Each.flags() & CountedBlock) && RefLeakObservers.Excuses &&
          RefLeakObservers.Excuses(Blocks.blockOf(Each)));
}

void Scanner::mark(Roots &From) {
  for (Node Each : Blocks.pinned())
    Marks.pin(Each);
  for (Range Each : Blocks.busy())
    Marks.addRoot({Each, RootKind::Temporary});
  forEachRootRegion([&](Range Each) { Marks.addRoot({Each, RootKind::Data}); });
  for (const Root &Each : From.all())
    Marks.addRoot(Each);
  if (!Marks.isDone() || RefLeakObservers.Inspect)
    Marks.addRoot(From.addKernelPointers());
  Marks.followInteriorPointers();
  pinUnmarked([&](Node Each) { return isExcused(Each); });
  Marks.followInteriorPointers();
  Marks.followUnalignedPointers(From.all());
}

void Scanner::forEachPointerToCounted(
    const Roots &From,
    FunctionRef<void(const HeapPointer &, const Block &)> Visit) {
  bool IsTemporary = false;
  const bool HasPools = loadAcquire(PoolLeakObservers.ForEachLive);
  auto VisitPiece = [&](const Piece &Part) {
    for (uintptr_t At = roundUp(Part.Begin, WordBytes);
         At + WordBytes <= Part.End; At += WordBytes) {
      const uintptr_t Value = wordAt(At + Part.Shift) & AddressMask;
      // An arena's blocks are no nodes, and may be anywhere.
      const Slot Where = Blocks.mayPointIn(Value) ? slotAt(Value) : Slot{};
      Block Target;
      if ((HasPools || (Where && (Where.meta().load().Flags & CountedBlock))) &&
          findBlock(Value, Target) && Target.Live &&
          (Target.Flags & CountedBlock))
        Visit({At, Value, IsTemporary}, Target);
    }
    return true;
  };
  Blocks.forEachNode([&](Node Each) { Blocks.forEachPiece(Each, VisitPiece); });
  for (const Root &Each : From.all()) {
    IsTemporary = Each.Kind == RootKind::Temporary;
    if (Each.Kind != RootKind::Anchor)
      Blocks.forEachPiece(Each, VisitPiece);
  }
}

void Scanner::inspect(const Roots &From) {
  auto ReachOf = [&](const Block &Live) {
    Node Found{};
    if (!Blocks.find(Live.Address, NoHolder, Found) ||
        !Blocks.isJudged(Found) || Found.mark() == Mark::Reachable)
      return Reach::Reachable;
    // Without a leak report to come, a lost object needs its own.
    return Found.mark() == Mark::Possible || Request.CountsOnly
               ? Reach::PossiblyLost
               : Reach::Lost;
  };
  auto ForEachPointer =
      [&](FunctionRef<void(const HeapPointer &, const Block &)> Visit) {
        forEachPointerToCounted(From, Visit);
      };
  RefLeakObservers.Inspect(
      {Request.AtExit, Request.FirstSerial, ReachOf, ForEachPointer});
  Result.Inspected = true;
}

void Scanner::tally() {
  const bool AnyLost = Marks.anyUnmarked();
  if (AnyLost && !World.isComplete()) {
    Result.Failure = "is incomplete: some blocks may be lost, but a thread "
                     "that could be holding them did not stop";
    return;
  }
  Blocks.forEachNode([&](Node Each) {
    if (!Blocks.isJudged(Each))
      return;
    if (Each.mark() == Mark::Reachable)
      Result.Reachable.add({1, Each.Size});
    else if (Each.mark() == Mark::Possible)
      Result.Groups.add(Verdict::PossiblyLost, Each.site(), Each.serial(),
                        Each.Size, [&] { return Blocks.blockOf(Each); });
  });
  if (AnyLost)
    tallyLost(Blocks, Result.Groups, [&](Node Root) {
      if (!(Root.flags() & CountedBlock) && Request.IsForeign(Root.site()))
        return false;
      if (!Request.AtExit)
        Request.Reported[Root.serial()] = true;
      return true;
    });
}

void Scanner::run() {
  if (Marks.isDone() && !RefLeakObservers.Inspect)
    return;
  Roots From(World, Request.Self, Request.CheckStack, Reader);
  if (!From.areKnown()) {
    Result.Failure = "was not run: /proc/self/maps cannot be read";
    return;
  }
  mark(From);
  if (RefLeakObservers.Inspect && World.isComplete())
    inspect(From);
  if (!Request.CountsOnly && !Marks.isDone())
    tally();
}

void scan(const ScanRequest &Request, ScanResult &Result) {
  const SpareDescriptors Spare;
  Scanner(Request, Result).run();
}

} // namespace deadbyte::leak
