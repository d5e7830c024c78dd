#include "plugin/hooks/PoolBody.h"
#include "plugin/hooks/HookedFunctions.h"
#include "llvm/ADT/DepthFirstIterator.h"
#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/CFG.h"
#include "llvm/IR/ConstantRange.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace deadbyte {

using BlockSet = SmallPtrSet<const BasicBlock *, 16>;

/// The blocks from which a function never returns.
static BlockSet doomedBlocksOf(const Function &F) {
  BlockSet Doomed;
  for (const BasicBlock *Each : post_order(&F)) {
    const Instruction *Last = Each->getTerminator();
    const auto *Invoke = dyn_cast<InvokeInst>(Last);
    auto IsDoomed = [&](const BasicBlock *Next) {
      return Doomed.contains(Next);
    };
    if (Invoke ? IsDoomed(Invoke->getNormalDest())
               : !isa<ReturnInst>(Last) && all_of(successors(Each), IsDoomed))
      Doomed.insert(Each);
  }
  return Doomed;
}

/// Whether an instruction may change more than its function's own variables.
static bool hasEffect(const Instruction &I, unsigned CallsLeft = 3) {
  if (const auto *Store = dyn_cast<StoreInst>(&I))
    return !isa<AllocaInst>(getUnderlyingObject(Store->getPointerOperand()));
  const auto *Call = dyn_cast<CallBase>(&I);
  if (!Call)
    return !isa<LoadInst>(I) && I.mayWriteToMemory();
  if (Call->onlyReadsMemory() || isAssumeLikeIntrinsic(Call))
    return false;
  const Function *Callee = Call->getCalledFunction();
  if (!Callee || Callee->isDeclaration() || !CallsLeft)
    return true;
  const BlockSet Doomed = doomedBlocksOf(*Callee);
  return any_of(instructions(Callee), [&](const Instruction &Inner) {
    return !Doomed.contains(Inner.getParent()) &&
           hasEffect(Inner, CallsLeft - 1);
  });
}

/// Whether a pointer leads to the same field or variable whatever is freed.
static bool isFixedPlace(Value *Pointer, const Argument *Pool) {
  Value *Base = Pointer->stripInBoundsConstantOffsets();
  return isa<Constant>(Base) || (Pool && sourceOf(Base) == Pool);
}

bool onlyMovesMarks(Function &Free, const Argument *Pool) {
  const BlockSet Doomed = doomedBlocksOf(Free);
  bool Moves = false;
  for (Instruction &I : instructions(Free)) {
    if (Doomed.contains(I.getParent()))
      continue;
    // One word can be a bitmap.
    if (I.getOpcode() == Instruction::Shl && !isa<Constant>(I.getOperand(1)))
      return false;
    // Scrubbing the block remembers nothing, and neither does taking a lock.
    auto *Call = dyn_cast<CallBase>(&I);
    if (!hasEffect(I) || isa<MemSetInst>(I) ||
        (Call && all_of(Call->args(), [&](Value *Given) {
           return isFixedPlace(Given, Pool);
         })))
      continue;
    auto *Store = dyn_cast<StoreInst>(&I);
    if (!Store || !isFixedPlace(Store->getPointerOperand(), Pool))
      return false;
    Moves = true;
  }
  return Moves;
}

uint64_t largestAccepted(Argument &Size) {
  const BlockSet Doomed = doomedBlocksOf(*Size.getParent());
  uint64_t Largest = UINT64_MAX;
  for (BasicBlock &Each : *Size.getParent()) {
    auto *Branch = dyn_cast<BranchInst>(Each.getTerminator());
    auto *Test = Branch && Branch->isConditional()
                     ? dyn_cast<ICmpInst>(Branch->getCondition())
                     : nullptr;
    auto *Limit = Test ? dyn_cast<ConstantInt>(Test->getOperand(1)) : nullptr;
    if (!Limit || Doomed.contains(&Each))
      continue;
    const bool FailsIfTrue = Doomed.contains(Branch->getSuccessor(0));
    auto *Load = dyn_cast<LoadInst>(Test->getOperand(0));
    if (!Load || (!FailsIfTrue && !Doomed.contains(Branch->getSuccessor(1))) ||
        none_of(Size.users(), [&](const User *Use) {
          return getLoadStorePointerOperand(Use) == Load->getPointerOperand();
        }))
      continue;
    const ConstantRange Accepted = ConstantRange::makeExactICmpRegion(
        FailsIfTrue ? Test->getInversePredicate() : Test->getPredicate(),
        Limit->getValue());
    Largest = std::min(Largest, (Test->isSigned() ? Accepted.getSignedMax()
                                                  : Accepted.getUnsignedMax())
                                    .getLimitedValue());
  }
  return Largest;
}

SmallVector<Use *> earlyFailuresOf(Function &Alloc) {
  const BlockSet Doomed = doomedBlocksOf(Alloc);
  // Those at whose end something may have been changed.
  df_iterator_default_set<BasicBlock *> Late;
  for (BasicBlock &Each : Alloc)
    if (any_of(Each, [](const Instruction &I) { return hasEffect(I); }))
      for ([[maybe_unused]] BasicBlock *Reached : depth_first_ext(&Each, Late))
        ;
  SmallVector<Use *> Found;
  for (BasicBlock &Each : Alloc) {
    if (Late.contains(&Each) || Doomed.contains(&Each) ||
        !isa<BranchInst>(Each.getTerminator()))
      continue;
    for (Use &Operand : Each.getTerminator()->operands())
      if (auto *Next = dyn_cast<BasicBlock>(Operand);
          Next && Doomed.contains(Next) &&
          !isa<PHINode, UnreachableInst>(Next->front()))
        Found.push_back(&Operand);
  }
  return Found;
}

} // namespace deadbyte
