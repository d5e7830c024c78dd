#include "plugin/access/Extents.h"
#include "compat/LLVM.h"
#include "plugin/access/Emit.h"
#include "plugin/access/Loops.h"
#include "plugin/access/Magnitudes.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

#include <map>

using namespace llvm;

namespace deadbyte {
namespace {

/// The instructions in a call to the runtime.
constexpr uint64_t CallCost = 32;
/// Several times the price of a look-up, since many a loop is short.
constexpr uint64_t WorthIt = 6 * CallCost;

/// The bytes that a check covers start at Root + Index * Stride + Offset. With
/// no Index, they start at Offset from the first access's address.
struct Reach {
  Value *Index = nullptr;
  uint64_t Stride = 1;
  int64_t Offset = 0;
  uint64_t Size = 0;
};

/// The checks in one loop whose addresses come from one pointer.
struct Group {
  SmallVector<std::pair<PlannedCheck *, Reach>> Checks;
  SmallVector<CallInst *> Ranges;
  /// Those whose probes the data can set off on every pass.
  SmallVector<PlannedCheck *> Gullible;
  /// The instructions that comparing would save, as far as can be guessed.
  uint64_t Saving = 0;

  bool pays() const { return Saving >= WorthIt; }
  bool compares(const PlannedCheck *Check) const {
    return pays() && is_contained(make_first_range(Checks), Check);
  }
};
using Groups = MapVector<std::pair<Loop *, Value *>, Group>;

/// The outermost loop around an access in which a look-up of Root holds.
struct Scope {
  Loop *L = nullptr;
  Value *Root = nullptr;
  /// How often the access is taken to run for each look-up.
  uint64_t Times = 1;
};

class Extent {
public:
  Extent(Value *Root, BasicBlock &Preheader)
      : Entry(Preheader.getTerminator()), Root(Root) {
    IRBuilder<> Ahead(Entry);
    std::tie(Begin, Size) = emitExtent(Ahead, Root);
  }
  void guard(PlannedCheck &Check, const Reach &Bytes);
  void guard(CallInst &IsValid);

private:
  Value *offsetOf(IRBuilderBase &Builder, Value *Address) const {
    return Builder.CreateSub(Builder.CreatePtrToInt(Address, Begin->getType()),
                             Begin);
  }
  Value *limitFor(const Reach &Bytes);

  Instruction *Entry;
  Value *Root;
  Value *Begin = nullptr;
  Value *Size = nullptr;
  /// By the stride, or 0 with no index, and the bytes that must fit.
  std::map<std::pair<uint64_t, uint64_t>, Value *> Limits;
};

} // namespace

/// The pointer that an address steps from, or null if the way only leads back
/// to one that was seen. It is a guess: with a wrong one, comparisons fail.
static Value *rootOf(Value *Address, SmallPtrSetImpl<Value *> &Seen) {
  constexpr unsigned MostMerges = 24;
  while (isa<GEPOperator, FreezeInst>(Address))
    Address = cast<User>(Address)->getOperand(0);
  if (!isa<PHINode, SelectInst>(Address) || Seen.size() == MostMerges)
    return Address;
  if (!Seen.insert(Address).second)
    return nullptr;
  Value *Common = nullptr;
  for (Value *From : cast<User>(Address)->operands()) {
    Value *Root = From->getType()->isPointerTy() ? rootOf(From, Seen) : nullptr;
    if (Root && Common && Root != Common) {
      Seen.erase(Address);
      return Address;
    }
    Common = Root ? Root : Common;
  }
  return Common;
}

static Reach reachOf(const PlannedCheck &Check, const Value *Root) {
  const MemoryAccess &First = Check.Members.front();
  auto [Low, High] = Check.bounds();
  Reach Bytes{.Offset = Low - First.Start.Offset,
              .Size = static_cast<uint64_t>(High - Low)};

  const DataLayout &Layout = First.At->getDataLayout();
  APInt Outer(64, 0);
  const auto *Step = dyn_cast<GEPOperator>(
      First.Address->stripAndAccumulateConstantOffsets(Layout, Outer, true));
  DEADBYTE_OFFSET_TERMS Terms;
  if (!Step ||
      Step->getPointerOperand()->stripAndAccumulateConstantOffsets(
          Layout, Outer, true) != Root ||
      !Step->collectOffset(Layout, 64, Terms, Outer) || Terms.size() != 1)
    return Bytes;
  auto [Index, Stride] = Terms.front();
  if (Index->getType()->isIntegerTy(64) && Stride.isStrictlyPositive() &&
      (Outer + Bytes.Offset).isIntN(31))
    return {Index, Stride.getZExtValue(), Outer.getSExtValue() + Bytes.Offset,
            Bytes.Size};
  return Bytes;
}

static uint64_t savingOf(const PlannedCheck &Check, const Reach &Bytes) {
  uint64_t Cost = Check.Probes.empty() ? CallCost : 0;
  for (const Probe &Byte : Check.Probes) {
    if (hasRoughTest(Check, Byte) || Byte.PadOnly)
      Cost += Check.ProbesResult ? 1 : 2;
    else
      Cost += 4;
  }
  return Cost - std::min<uint64_t>(Cost, Bytes.Index ? 1 : 3);
}

/// The first index or offset at which the bytes do not fit.
Value *Extent::limitFor(const Reach &Bytes) {
  const uint64_t Needed = Bytes.Size + (Bytes.Index ? Bytes.Offset : 0);
  Value *&Limit = Limits[{Bytes.Index ? Bytes.Stride : 0, Needed}];
  if (Limit)
    return Limit;
  IRBuilder<> Ahead(Entry);
  auto Less = [&](Value *From, Value *Taken) {
    return Ahead.CreateBinaryIntrinsic(Intrinsic::usub_sat, From, Taken);
  };
  Value *Room = Bytes.Index ? Less(Size, offsetOf(Ahead, Root)) : Size;
  Value *Starts = Less(Room, Ahead.getInt64(Needed - 1));
  return Limit = Ahead.CreateUDiv(
             Ahead.CreateAdd(Starts, Ahead.getInt64(Bytes.Stride - 1)),
             Ahead.getInt64(Bytes.Stride));
}

static Instruction *unless(Value *Fits, Instruction *Before) {
  return SplitBlockAndInsertIfElse(
      Fits, Before, false,
      MDBuilder(Before->getContext()).createLikelyBranchWeights());
}

void Extent::guard(PlannedCheck &Check, const Reach &Bytes) {
  IRBuilder<> Builder(Check.Before);
  Value *At =
      Bytes.Index
          ? Bytes.Index
          : offsetOf(Builder,
                     Builder.CreatePtrAdd(Check.Members.front().Address,
                                          Builder.getInt64(Bytes.Offset)));
  Check.Before =
      unless(Builder.CreateICmpULT(At, limitFor(Bytes)), Check.Before);
  Check.ProbesResult = false;
}

void Extent::guard(CallInst &IsValid) {
  IRBuilder<> Builder(&IsValid);
  Value *Room = Builder.CreateBinaryIntrinsic(
      Intrinsic::usub_sat, Size, offsetOf(Builder, IsValid.getArgOperand(0)));
  BasicBlock *Head = IsValid.getParent();
  Instruction *Otherwise =
      unless(Builder.CreateICmpULE(IsValid.getArgOperand(1), Room), &IsValid);
  Builder.SetInsertPoint(&IsValid);
  PHINode *Answer = Builder.CreatePHI(IsValid.getType(), 2);
  IsValid.replaceAllUsesWith(Answer);
  IsValid.moveBefore(*Otherwise->getParent(), Otherwise->getIterator());
  Answer->addIncoming(Builder.getTrue(), Head);
  Answer->addIncoming(&IsValid, IsValid.getParent());
}

/// An atomic load's result is probed, since it cannot be read beforehand.
static bool canGuard(const PlannedCheck &Check) {
  const MemoryAccess &First = Check.Members.front();
  return First.CanProbe || (isa<LoadInst, StoreInst>(First.At) && First.Size &&
                            !Check.ProbesResult);
}

/// Of the values that are seldom high, only bytes are often wrongly guessed.
static bool isGullible(const PlannedCheck &Check, const Loop &L) {
  const MemoryAccess &First = Check.Members.front();
  return !Check.Probes.empty() && First.Type &&
         (First.Size == 1 || !isSeldomHigh(*First.At)) &&
         !L.isLoopInvariant(First.Address) && !isInCheckedCopy(*First.At);
}

static Scope scopeOf(Value *Address, Loop *Around, const LoopSet &Freeing,
                     const DominatorTree &Dominators) {
  constexpr uint64_t UsualPasses = 8;
  SmallPtrSet<Value *, 8> Seen;
  Scope Found{.Root = Around ? rootOf(Address, Seen) : nullptr};
  auto Holds = [&](const Loop &L) {
    return !Freeing.contains(&L) && L.isLoopInvariant(Found.Root) &&
           Dominators.dominates(Found.Root, L.getHeader()->getTerminator());
  };
  for (; Found.Root && Around && Holds(*Around);
       Around = Around->getParentLoop()) {
    Found.L = Around;
    Found.Times = std::min(Found.Times * UsualPasses, WorthIt);
  }
  return Found;
}

static Groups groupChecks(Function &F, MutableArrayRef<PlannedCheck> Checks,
                          const LoopInfo &Loops, const LoopSet &Freeing,
                          const DominatorTree &Dominators) {
  Groups Found;
  for (PlannedCheck &Check : make_filter_range(Checks, canGuard)) {
    auto [L, Root, Times] = scopeOf(Check.Members.front().Address,
                                    Loops.getLoopFor(Check.Before->getParent()),
                                    Freeing, Dominators);
    if (!L)
      continue;
    if (isGullible(Check, *L))
      Found[{L, Root}].Gullible.push_back(&Check);
    const Reach Bytes = reachOf(Check, Root);
    if (uint64_t Saving = savingOf(Check, Bytes)) {
      Group &Into = Found[{L, Root}];
      Into.Checks.emplace_back(&Check, Bytes);
      Into.Saving += Saving * Times;
    }
  }
  for (Instruction &I : instructions(F)) {
    CallInst *Call = asIsValid(I);
    Loop *Around = Call ? Loops.getLoopFor(I.getParent()) : nullptr;
    // One in an innermost loop is made once, when that has proved to be long.
    if (!Around || Around->isInnermost())
      continue;
    if (auto [L, Root, Times] =
            scopeOf(Call->getArgOperand(0), Around, Freeing, Dominators);
        L) {
      Group &Into = Found[{L, Root}];
      Into.Ranges.push_back(Call);
      Into.Saving += CallCost * Times;
    }
  }
  return Found;
}

void compareWithExtents(Function &F, MutableArrayRef<PlannedCheck> Checks,
                        const LoopSet &Freeing, FunctionAnalysisManager &FAM) {
  auto &Loops = FAM.getResult<LoopAnalysis>(F);
  if (Loops.empty() || F.getDataLayout().getPointerSizeInBits() != 64)
    return;
  auto &Dominators = FAM.getResult<DominatorTreeAnalysis>(F);
  Groups Chosen = groupChecks(F, Checks, Loops, Freeing, Dominators);
  Chosen.remove_if([&](const auto &Each) {
    return (!Each.second.pays() && Each.second.Gullible.empty()) ||
           !ensurePreheader(*Each.first.first, Dominators, Loops);
  });
  for (const auto &[Key, Members] : Chosen)
    for (PlannedCheck *Check : Members.Gullible)
      if (!Members.compares(Check))
        Check->LastHit = emitLastHit(*Key.first->getLoopPreheader());
  Chosen.remove_if([](const auto &Each) { return !Each.second.pays(); });
  // Splitting blocks spoils the loops, so every look-up is placed before that.
  SmallVector<Extent, 0> Extents;
  for (auto [L, Root] : make_first_range(Chosen))
    Extents.emplace_back(Root, *L->getLoopPreheader());
  for (auto [Known, Members] : zip(Extents, make_second_range(Chosen))) {
    for (auto [Check, Bytes] : Members.Checks)
      Known.guard(*Check, Bytes);
    for (CallInst *Call : Members.Ranges)
      Known.guard(*Call);
  }
}

} // namespace deadbyte
