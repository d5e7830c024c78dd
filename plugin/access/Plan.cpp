#include "plugin/access/Plan.h"
#include "abi/Abi.h"
#include "plugin/access/Magnitudes.h"
#include "plugin/heap/AllocatorCalls.h"
#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/CFG.h"

using namespace llvm;

namespace deadbyte {
namespace {

/// The bytes [Begin, End) from Base.
struct Stretch {
  const void *Base;
  int64_t Begin;
  int64_t End;

  bool contains(const Stretch &Other) const {
    return Base == Other.Base && Begin <= Other.Begin && Other.End <= End;
  }
  bool isWithin(int64_t Gap, const Stretch &Other) const {
    return Base == Other.Base && Other.Begin - End <= Gap &&
           Begin - Other.End <= Gap;
  }
  void include(const Stretch &Other) {
    Begin = std::min(Begin, Other.Begin);
    End = std::max(End, Other.End);
  }
};

/// The stretches that are known to be valid at some point, oldest first.
using Known = SmallVector<Stretch, 0>;

class Planner {
public:
  Planner(AccessFinder &Finder, const LoopInfo &Loops, const LoopSet &Freeing)
      : Finder(Finder), Loops(Loops), Freeing(Freeing),
        Gap(Finder.form() == CheckForm::Poison ? MinPadBytes - 1 : 0) {}

  std::vector<PlannedCheck> run(Function &F);

private:
  // These keep the work linear in the size of the function.
  static constexpr size_t MaxKnown = 48;
  static constexpr size_t LookAhead = 32;

  bool neverFrees(const Loop &L) const { return !Freeing.contains(&L); }
  Known knownOnEntry(BasicBlock &Block) const;
  void learn(Stretch Valid);
  void planBlock(BasicBlock &Block);
  void planAheadOfLoop(BasicBlock &Preheader);
  void planRun(ArrayRef<MemoryAccess> Run, Instruction *Before = nullptr);
  PlannedCheck planFirst(ArrayRef<MemoryAccess> Run, bool InPlace);
  void chooseProbes(PlannedCheck &Check, const Stretch &Whole) const;

  AccessFinder &Finder;
  const LoopInfo &Loops;
  const LoopSet &Freeing;
  /// The most bytes between two valid ones that must be valid too.
  int64_t Gap;
  DenseMap<BasicBlock *, Known> OnExit;
  Known Now;
  std::vector<PlannedCheck> Checks;
};

} // namespace

static Stretch stretchOf(const MemoryAccess &Made) {
  return {Made.Start.Base, Made.Start.Offset, Made.end()};
}

std::pair<int64_t, int64_t> PlannedCheck::bounds() const {
  Stretch Whole = stretchOf(Members.front());
  for (const MemoryAccess &Made : Members)
    Whole.include(stretchOf(Made));
  return {Whole.Begin, Whole.End};
}

/// A run is a series of accesses that all happen if the first does, with no
/// free between them.
static bool endsRun(const Instruction &I) {
  return mayFree(I) || !isGuaranteedToTransferExecutionToSuccessor(&I);
}

static bool loadsWord(const MemoryAccess &Made) {
  return isa<LoadInst>(Made.At) && Made.Type->isIntOrPtrTy() &&
         Made.AlignedBytes == Made.Size;
}

/// One comparison of a loaded value costs less than any other probe.
static bool probesItself(const MemoryAccess &Made) {
  return loadsWord(Made) && isSeldomHigh(*Made.At);
}

Known Planner::knownOnEntry(BasicBlock &Block) const {
  const Loop *Around = Loops.getLoopFor(&Block);
  bool SurvivesLoop =
      Around && Around->getHeader() == &Block && neverFrees(*Around);
  std::optional<Known> Common;
  for (BasicBlock *From : predecessors(&Block)) {
    if (SurvivesLoop && Around->contains(From))
      continue;
    auto There = OnExit.find(From);
    if (There == OnExit.end() || There->second.empty())
      return {};
    if (!Common) {
      Common = There->second;
      continue;
    }
    Known Both;
    for (const Stretch &Ours : *Common)
      for (const Stretch &Theirs : There->second)
        if (Ours.isWithin(-1, Theirs))
          Both.push_back({Ours.Base, std::max(Ours.Begin, Theirs.Begin),
                          std::min(Ours.End, Theirs.End)});
    Common = std::move(Both);
  }
  return Common.value_or(Known());
}

void Planner::learn(Stretch Valid) {
  erase_if(Now, [&](const Stretch &Old) {
    if (!Old.isWithin(Gap, Valid))
      return false;
    Valid.include(Old);
    return true;
  });
  if (Now.size() >= MaxKnown)
    Now.erase(Now.begin());
  Now.push_back(Valid);
}

/// Steps outwards from a valid stretch that is near, or else from the last
/// byte, until the steps span the whole.
void Planner::chooseProbes(PlannedCheck &Check, const Stretch &Whole) const {
  int64_t Lowest = Whole.Begin;
  for (const MemoryAccess &Made : Check.Members)
    if (Made.Start.Offset == Whole.Begin)
      Lowest =
          std::max<int64_t>(Lowest, Made.Start.Offset + Made.AlignedBytes - 1);
  int64_t Highest = Whole.End - 1;
  bool HasPads = Gap != 0;
  int64_t Step = HasPads ? MinPadBytes : 1 << FilterShift;

  int64_t Low = Highest;
  int64_t High = Highest;
  const auto *Near = find_if(Now, [&](const Stretch &Valid) {
    return HasPads && Valid.isWithin(Gap, Whole);
  });
  if (Near != Now.end()) {
    Low = Near->Begin;
    High = Near->End - 1;
  } else {
    Check.Probes.push_back({Highest, false});
  }
  while (High < Highest)
    Check.Probes.push_back({High = std::min(High + Step, Highest), true});
  while (Low > Lowest)
    Check.Probes.push_back({Low = std::max(Low - Step, Lowest), HasPads});
}

/// Plans a check of the run's first access that also serves its neighbours.
PlannedCheck Planner::planFirst(ArrayRef<MemoryAccess> Run, bool InPlace) {
  const MemoryAccess &First = Run.front();
  PlannedCheck Check{.Members = {First}, .Probes = {}};
  Stretch Whole = stretchOf(First);
  if (First.CanProbe && !(InPlace && probesItself(First))) {
    for (const MemoryAccess &Next : Run.drop_front().take_front(LookAhead))
      if (Next.CanProbe && !probesItself(Next) &&
          Whole.isWithin(Gap, stretchOf(Next)))
        Whole.include(stretchOf(Next));
    // An access inside an earlier member is never the first to be at fault.
    for (const MemoryAccess &Next : Run.drop_front().take_front(LookAhead)) {
      auto Covers = [&](const MemoryAccess &Member) {
        return stretchOf(Member).contains(stretchOf(Next));
      };
      if (Next.CanProbe && Whole.contains(stretchOf(Next)) &&
          none_of(Check.Members, Covers))
        Check.Members.push_back(Next);
    }
  }
  // An atomic load cannot be repeated, but its result can be looked at.
  Check.ProbesResult =
      InPlace && loadsWord(First) && Check.Members.size() == 1 &&
      Finder.form() != CheckForm::Call &&
      (!First.CanProbe || First.Size == 1 || probesItself(First));
  if (First.CanProbe || Check.ProbesResult)
    chooseProbes(Check, Whole);
  if (Check.ProbesResult && Check.Probes.size() > 1)
    Check.Probes.truncate(1);
  if (First.Size && !First.Mask)
    learn(Whole);
  return Check;
}

void Planner::planRun(ArrayRef<MemoryAccess> Run, Instruction *Before) {
  for (; !Run.empty(); Run = Run.drop_front()) {
    const MemoryAccess &First = Run.front();
    if (First.Size && any_of(Now, [&](const Stretch &Valid) {
          return Valid.contains(stretchOf(First));
        }))
      continue;
    PlannedCheck Check = planFirst(Run, !Before);
    Check.Before = Before ? Before : First.At;
    // The bytes that it would probe may all be known, as in a union.
    if (!Check.Probes.empty() || !(First.CanProbe || Check.ProbesResult))
      Checks.push_back(std::move(Check));
  }
}

/// What the first pass through a loop is sure to touch, at an address that does
/// not change, is checked once before it.
void Planner::planAheadOfLoop(BasicBlock &Preheader) {
  BasicBlock *Header = Preheader.getSingleSuccessor();
  const Loop *L = Header ? Loops.getLoopFor(Header) : nullptr;
  if (!L || L->contains(&Preheader) || !neverFrees(*L))
    return;
  AccessList Run;
  for (Instruction &I : *Header) {
    for (const MemoryAccess &Made : Finder.accessesOf(I))
      if (Made.CanProbe && L->isLoopInvariant(Made.Address))
        Run.push_back(Made);
    if (endsRun(I))
      break;
  }
  planRun(Run, Preheader.getTerminator());
}

void Planner::planBlock(BasicBlock &Block) {
  Now = knownOnEntry(Block);
  AccessList Run;
  for (Instruction &I : Block) {
    Run.append(Finder.accessesOf(I));
    auto *Call = dyn_cast<CallBase>(&I);
    uint64_t Allocated = Call ? sizeAllocatedBy(*Call).value_or(0) : 0;
    if (!Allocated && !endsRun(I) && !I.isTerminator())
      continue;
    planRun(Run);
    Run.clear();
    if (mayFree(I))
      Now.clear();
    if (Allocated && isUInt<32>(Allocated))
      learn({cast<Value>(&I), 0, static_cast<int64_t>(Allocated)});
  }
  planAheadOfLoop(Block);
  OnExit[&Block] = std::move(Now);
}

LoopSet loopsThatMayFree(const Function &F, const LoopInfo &Loops) {
  LoopSet Freeing;
  for (const BasicBlock &Block : F)
    if (const Loop *L = Loops.getLoopFor(&Block); L && any_of(Block, mayFree))
      for (; L; L = L->getParentLoop())
        Freeing.insert(L);
  return Freeing;
}

std::vector<PlannedCheck> Planner::run(Function &F) {
  for (BasicBlock *Block : ReversePostOrderTraversal<Function *>(&F))
    planBlock(*Block);
  return std::move(Checks);
}

std::vector<PlannedCheck> planChecks(Function &F, AccessFinder &Finder,
                                     const LoopInfo &Loops,
                                     const LoopSet &Freeing) {
  return Planner(Finder, Loops, Freeing).run(F);
}

} // namespace deadbyte
