#include "plugin/access/Loops.h"
#include "abi/Abi.h"
#include "compat/LLVM.h"
#include "plugin/access/Emit.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/LoopSimplify.h"
#include "llvm/Transforms/Utils/LoopUtils.h"
#include "llvm/Transforms/Utils/ScalarEvolutionExpander.h"

using namespace llvm;

namespace deadbyte {
namespace {

/// On pass N through the loop, accesses fall in [Begin, End) from the address
/// Start + N * Step.
struct Sweep {
  const SCEV *Start;
  const SCEV *Step;
  int64_t Begin;
  int64_t End;
  /// Start again, in a form that can be computed ahead of the loop.
  const SCEV *Recipe = nullptr;
};

/// A loop to be copied, with the code that computes its ranges in place.
struct Hoisting {
  Loop *L = nullptr;
  /// Whether it runs long enough for the range checks to pay.
  Value *IsWorthIt = nullptr;
  /// Whether the data decides when it ends, so that its bound says little.
  bool MayLeaveEarly = false;
  SmallVector<std::pair<Value *, Value *>, 4> Ranges;
  SmallVector<Instruction *> Covered;
};

class LoopSurvey {
public:
  LoopSurvey(Loop &L, ScalarEvolution &Evolution)
      : L(L), Evolution(Evolution), Assuming(Evolution, L),
        Expander(DEADBYTE_EXPANDER_OF(Evolution), "sweep", false) {}

  std::optional<Hoisting> run(AccessFinder &Finder);

private:
  static constexpr size_t MaxSweeps = 12;
  /// A range check takes about as long as this many probes.
  static constexpr uint64_t ProbesPerRangeCheck = 12;
  /// With counts and steps below this, their product cannot wrap.
  static constexpr uint64_t Huge = uint64_t{1} << 31;

  bool isAvailable(const SCEV *S) {
    return Evolution.isLoopInvariant(S, &L) &&
           Expander.isSafeToExpandAt(S, L.getLoopPreheader()->getTerminator());
  }
  const SCEV *recipeFor(const SCEV *Start, Value *Address);
  std::optional<Sweep> shapeOf(const MemoryAccess &Made);
  std::optional<Sweep> sweepOf(const MemoryAccess &Made);
  bool add(const Sweep &New);
  Hoisting expand(const SCEV *Repeats, uint64_t MinRepeats);

  Loop &L;
  ScalarEvolution &Evolution;
  PredicatedScalarEvolution Assuming;
  SCEVExpander Expander;
  SmallVector<Sweep> Sweeps;
};

} // namespace

/// Builds on the pointer that the program brings into the loop, where there is
/// one. Working that out anew costs more, and may need a division.
const SCEV *LoopSurvey::recipeFor(const SCEV *Start, Value *Address) {
  while (auto *Inside = dyn_cast<GetElementPtrInst>(Address)) {
    if (!L.contains(Inside))
      break;
    Address = Inside->getPointerOperand();
  }
  if (auto *Moving = dyn_cast<PHINode>(Address);
      Moving && Moving->getParent() == L.getHeader())
    Address = Moving->getIncomingValueForBlock(L.getLoopPreheader());
  if (L.isLoopInvariant(Address))
    if (const SCEV *Rest =
            Evolution.getMinusSCEV(Start, Evolution.getSCEV(Address));
        !isa<SCEVCouldNotCompute>(Rest) && isAvailable(Rest))
      return Evolution.getAddExpr(Evolution.getUnknown(Address), Rest);
  return isAvailable(Start) ? Start : nullptr;
}

std::optional<Sweep> LoopSurvey::shapeOf(const MemoryAccess &Made) {
  const SCEV *Address = Evolution.getSCEV(Made.Address);
  const SCEV *Still =
      Evolution.getZero(Evolution.getEffectiveSCEVType(Address->getType()));
  auto Size = static_cast<int64_t>(Made.Size);
  if (Evolution.isLoopInvariant(Address, &L))
    return Sweep{Address, Still, 0, Size};
  const SCEV *Table = Evolution.getPointerBase(Address);
  if (!Evolution.isLoopInvariant(Table, &L))
    return std::nullopt;
  auto AsWalk = [&](const SCEVAddRecExpr *Walk) -> std::optional<Sweep> {
    if (Walk && Walk->getLoop() == &L && Walk->isAffine() &&
        isAvailable(Walk->getOperand(1)))
      return Sweep{Walk->getStart(), Walk->getOperand(1), 0, Size};
    return std::nullopt;
  };
  if (std::optional<Sweep> Plain = AsWalk(dyn_cast<SCEVAddRecExpr>(Address)))
    return Plain;

  // A look-up whose index is a byte, or is masked to few bits.
  constexpr int64_t WidestTable = 256 * 16;
  ConstantRange Reach =
      Evolution.getSignedRange(Evolution.removePointerBase(Address));
  if (Reach.getSignedMin().isNonNegative() &&
      Reach.getSignedMax().sle(Reach.getSignedMin() + WidestTable) &&
      Reach.getSignedMax().isSignedIntN(32))
    return Sweep{Table, Still, Reach.getSignedMin().getSExtValue(),
                 Reach.getSignedMax().getSExtValue() + Size};
  // A wider index that is counted up, on condition that it does not wrap.
  return AsWalk(Assuming.getAsAddRec(Made.Address));
}

std::optional<Sweep> LoopSurvey::sweepOf(const MemoryAccess &Made) {
  std::optional<Sweep> Found = Made.Size ? shapeOf(Made) : std::nullopt;
  if (Found)
    Found->Recipe = recipeFor(Found->Start, Made.Address);
  return Found && Found->Recipe ? Found : std::nullopt;
}

bool LoopSurvey::add(const Sweep &New) {
  for (Sweep &Old : Sweeps) {
    const auto *Apart =
        dyn_cast<SCEVConstant>(Evolution.getMinusSCEV(New.Start, Old.Start));
    if (Old.Step != New.Step || !Apart || !Apart->getAPInt().isSignedIntN(32))
      continue;
    int64_t Shift = Apart->getAPInt().getSExtValue();
    Old.Begin = std::min(Old.Begin, New.Begin + Shift);
    Old.End = std::max(Old.End, New.End + Shift);
    return true;
  }
  if (Sweeps.size() == MaxSweeps)
    return false;
  Sweeps.push_back(New);
  return true;
}

Hoisting LoopSurvey::expand(const SCEV *Repeats, uint64_t MinRepeats) {
  Instruction *Before = L.getLoopPreheader()->getTerminator();
  IRBuilder<> Builder(Before);
  Type *Word = Sweeps.front().Step->getType();
  auto Number = [&](int64_t N) { return ConstantInt::getSigned(Word, N); };
  // A value that only some passes use may be poison.
  auto Compute = [&](const SCEV *S) {
    Value *Result = Expander.expandCodeFor(S, S->getType(), Before);
    return isa<Constant>(Result) ? Result : Builder.CreateFreeze(Result);
  };
  Value *Count = Builder.CreateZExt(Compute(Repeats), Word);
  Hoisting Result;
  Result.L = &L;
  Result.IsWorthIt = Builder.CreateICmpULT(
      Builder.CreateSub(Count, Number(MinRepeats)), Number(Huge - MinRepeats));
  if (!Assuming.getPredicate().isAlwaysTrue())
    Result.IsWorthIt = Builder.CreateAnd(
        Result.IsWorthIt,
        Builder.CreateNot(Builder.CreateFreeze(Expander.expandCodeForPredicate(
            &Assuming.getPredicate(), Before))));

  for (const Sweep &Each : Sweeps) {
    Value *Step = Compute(Each.Step);
    Value *Descends = Builder.CreateIsNeg(Step);
    Value *Stride =
        Builder.CreateSelect(Descends, Builder.CreateNeg(Step), Step);
    if (Value *IsSmall = Builder.CreateICmpULT(Stride, Number(Huge));
        IsSmall != Builder.getTrue())
      Result.IsWorthIt = Builder.CreateAnd(Result.IsWorthIt, IsSmall);
    Value *Travel = Builder.CreateMul(Count, Stride);
    Value *Lowest = Number(Each.Begin);
    if (Descends != Builder.getFalse())
      Lowest = Builder.CreateSub(
          Lowest, Builder.CreateSelect(Descends, Travel, Number(0)));
    Result.Ranges.emplace_back(
        Builder.CreatePtrAdd(Compute(Each.Recipe), Lowest),
        Builder.CreateAdd(Travel, Number(Each.End - Each.Begin)));
  }
  return Result;
}

std::optional<Hoisting> LoopSurvey::run(AccessFinder &Finder) {
  const SCEV *Repeats = Evolution.getSymbolicMaxBackedgeTakenCount(&L);
  if (isa<SCEVCouldNotCompute>(Repeats) || !isAvailable(Repeats) ||
      Repeats->getType()->getIntegerBitWidth() > 64)
    return std::nullopt;
  SmallVector<Instruction *> Covered;
  uint64_t Probes = 0;
  for (BasicBlock *Block : L.blocks()) {
    for (Instruction &I : *Block) {
      AccessList Accesses = Finder.accessesOf(I);
      if (Accesses.empty() || !all_of(Accesses, [&](const MemoryAccess &Made) {
            std::optional<Sweep> Found = sweepOf(Made);
            return Found && add(*Found);
          }))
        continue;
      Covered.push_back(&I);
      for (const MemoryAccess &Made : Accesses)
        Probes += Made.CanProbe ? 1 + (Made.Size / (2 * MinPadBytes))
                                : ProbesPerRangeCheck;
    }
  }
  if (Covered.empty())
    return std::nullopt;
  uint64_t MinRepeats = Sweeps.size() * ProbesPerRangeCheck / Probes;
  if (Evolution.getUnsignedRangeMax(Repeats).ule(2 * MinRepeats))
    return std::nullopt;
  if (const auto *Most = dyn_cast<SCEVConstant>(
          Evolution.getConstantMaxBackedgeTakenCount(&L));
      Most && Most->getAPInt().ule(2 * MinRepeats))
    return std::nullopt;
  Hoisting Result = expand(Repeats, MinRepeats);
  Result.Covered = std::move(Covered);
  Result.MayLeaveEarly = !Evolution.hasLoopInvariantBackedgeTakenCount(&L);
  return Result;
}

static bool canCopy(const Loop &L) {
  constexpr size_t MaxInstructions = 1000;
  size_t Size = 0;
  for (BasicBlock *Block : L.blocks()) {
    Size += Block->size();
    if (Block->hasAddressTaken() || Block->isEHPad() || any_of(*Block, mayFree))
      return false;
  }
  return Size <= MaxInstructions && L.isSafeToClone();
}

/// Copies a loop in LCSSA form, with its preheader, and returns the latter.
static BasicBlock *copyLoop(const Loop &L, BasicBlock *Entry) {
  ValueToValueMapTy Copies;
  SmallVector<BasicBlock *> Blocks = {Entry};
  append_range(Blocks, L.blocks());
  for (BasicBlock *&Block : Blocks) {
    BasicBlock *Copy =
        CloneBasicBlock(Block, Copies, ".checked", Entry->getParent());
    Copies[Block] = Copy;
    Block = Copy;
  }
  remapInstructionsInBlocks(Blocks, Copies);
  for (BasicBlock *Block : L.blocks())
    for (BasicBlock *Exit : successors(Block))
      if (!L.contains(Exit))
        for (PHINode &Merge : Exit->phis()) {
          Value *Old = Merge.getIncomingValueForBlock(Block);
          Value *New = Copies.lookup(Old);
          Merge.addIncoming(New ? New : Old, cast<BasicBlock>(Copies[Block]));
        }
  return Blocks.front();
}

/// Ends Guard with the range checks, which lead to one block or the other.
static void branchOnRanges(const Hoisting &Plan, BasicBlock *Guard,
                           BasicBlock *Valid, BasicBlock *Otherwise) {
  LLVMContext &Context = Guard->getContext();
  IRBuilder<> Builder(Guard);
  Builder.SetCurrentDebugLocation(Valid->getTerminator()->getDebugLoc());
  auto Require = [&](Value *Condition, MDNode *Weights) {
    auto *Next = BasicBlock::Create(Context, "", Guard->getParent(), Valid);
    Builder.CreateCondBr(Condition, Next, Otherwise, Weights);
    Builder.SetInsertPoint(Next);
  };
  Require(Plan.IsWorthIt, MDBuilder(Context).createBranchWeights(3, 1));
  for (auto [Begin, Size] : Plan.Ranges)
    Require(emitIsValid(Builder, Begin, Size),
            MDBuilder(Context).createLikelyBranchWeights());
  Builder.CreateBr(Valid);
}

/// Makes the checked copy stop once, after some passes, at an empty block.
/// Returns that block, and the one from which the copy can go on.
static std::pair<BasicBlock *, BasicBlock *> addStop(BasicBlock *CopyEntry) {
  constexpr uint64_t Passes = 24;
  BasicBlock *Header = CopyEntry->getSingleSuccessor();
  LLVMContext &Context = Header->getContext();
  BasicBlock *Body = Header->splitBasicBlock(Header->getFirstNonPHIIt());
  auto *Stop = BasicBlock::Create(Context, "stop", Header->getParent());
  Header->getTerminator()->eraseFromParent();
  IRBuilder<> Builder(Header);
  PHINode *Left = Builder.CreatePHI(Builder.getInt32Ty(), 2);
  Value *Next = Builder.CreateSub(Left, Builder.getInt32(1));
  for (BasicBlock *From : predecessors(Header))
    Left->addIncoming(From == CopyEntry ? Builder.getInt32(Passes) : Next,
                      From);
  Builder.CreateCondBr(Builder.CreateIsNull(Next), Stop, Body,
                       MDBuilder(Context).createBranchWeights(1, 4 * Passes));
  return {Stop, Body};
}

/// Moves what only the blocks from First to Last use out of From, to First.
static void sink(BasicBlock &From, BasicBlock &First, BasicBlock &Last) {
  SmallPtrSet<const BasicBlock *, 8> Chain;
  for (BasicBlock *Each = &First; Each != &Last;
       Each = Each->getTerminator()->getSuccessor(0))
    Chain.insert(Each);
  for (Instruction &I : make_early_inc_range(reverse(From)))
    if (!I.mayReadOrWriteMemory() && !isa<PHINode, AllocaInst>(I) &&
        !I.use_empty() && all_of(I.users(), [&](const User *By) {
          return Chain.contains(cast<Instruction>(By)->getParent());
        }))
      I.moveBefore(First, First.begin());
}

static constexpr StringLiteral HasRangeCheck = "deadbyte.has_range_check";

bool isInCheckedCopy(const Instruction &Access) {
  return Access.hasMetadata(HasRangeCheck);
}

/// The loop itself becomes the version without checks.
static void addCheckedCopy(const Hoisting &Plan) {
  for (Instruction *I : Plan.Covered)
    I->setMetadata(HasRangeCheck, MDNode::get(I->getContext(), {}));
  BasicBlock *Guard = Plan.L->getLoopPreheader();
  BasicBlock *Entry = Guard->splitBasicBlock(Guard->getTerminator());
  BasicBlock *CopyEntry = copyLoop(*Plan.L, Entry);
  for (Instruction *I : Plan.Covered)
    leaveUnchecked(*I);
  if (!Plan.MayLeaveEarly) {
    Guard->getTerminator()->eraseFromParent();
    branchOnRanges(Plan, Guard, Entry, CopyEntry);
    return;
  }
  // A search often ends at once. It starts in the checked copy, and changes
  // over, with its variables, only when it has shown that it is long.
  Guard->getTerminator()->setSuccessor(0, CopyEntry);
  for (auto [Ours, Theirs] : zip(Plan.L->getHeader()->phis(),
                                 CopyEntry->getSingleSuccessor()->phis()))
    Ours.setIncomingValueForBlock(Entry, &Theirs);
  auto [Stop, Onward] = addStop(CopyEntry);
  branchOnRanges(Plan, Stop, Entry, Onward);
  sink(*Guard, *Stop, *Entry);
}

bool ensurePreheader(Loop &L, DominatorTree &Dominators, LoopInfo &Loops) {
  return L.getLoopPreheader() ||
         InsertPreheaderForLoop(&L, &Dominators, &Loops, nullptr, false);
}

void hoistLoopChecks(Function &F, AccessFinder &Finder,
                     FunctionAnalysisManager &FAM) {
  auto &Loops = FAM.getResult<LoopAnalysis>(F);
  auto &Dominators = FAM.getResult<DominatorTreeAnalysis>(F);
  SmallVector<Loop *> Candidates;
  for (Loop *L : Loops.getLoopsInPreorder())
    if (L->isInnermost() && canCopy(*L) &&
        ensurePreheader(*L, Dominators, Loops))
      Candidates.push_back(L);
  FAM.invalidate(F, [] {
    PreservedAnalyses Kept;
    Kept.preserve<LoopAnalysis>();
    Kept.preserve<DominatorTreeAnalysis>();
    return Kept;
  }());
  if (Candidates.empty() || F.hasOptSize())
    return;

  // All is computed before any loop is copied, while the analyses hold.
  auto &Evolution = FAM.getResult<ScalarEvolutionAnalysis>(F);
  SmallVector<Hoisting> Plans;
  for (Loop *L : Candidates)
    if (std::optional<Hoisting> Plan = LoopSurvey(*L, Evolution).run(Finder))
      Plans.push_back(std::move(*Plan));
  for (const Hoisting &Plan : Plans)
    formLCSSA(*Plan.L, Dominators, &Loops, nullptr);
  for (const Hoisting &Plan : Plans)
    addCheckedCopy(Plan);
  if (!Plans.empty())
    FAM.invalidate(F, PreservedAnalyses::none());
}

} // namespace deadbyte
