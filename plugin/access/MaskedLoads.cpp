#include "plugin/access/MaskedLoads.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace PatternMatch;

namespace deadbyte {

/// A variable or a field is there whole, or not at all.
static bool isWordOfBuffer(const Value *Address) {
  if (const auto *Step = dyn_cast<GetElementPtrInst>(Address))
    return Step->getNumIndices() == 1;
  return !isa<AllocaInst, Constant>(Address);
}

/// How many low bits of a load are used, if that is some of its bytes; or 0.
static unsigned keptBits(LoadInst &Load) {
  const APInt *Mask = nullptr;
  if (!Load.isSimple() || !Load.getType()->isIntegerTy() || !Load.hasOneUse() ||
      !isWordOfBuffer(Load.getPointerOperand()) ||
      !match(Load.user_back(), m_c_And(m_Specific(&Load), m_APInt(Mask))))
    return 0;
  return Mask->isMask() && !Mask->isAllOnes() && Mask->countr_one() % 8 == 0
             ? Mask->countr_one()
             : 0;
}

void narrowMaskedLoads(Function &F) {
  SmallVector<LoadInst *> Masked;
  for (Instruction &I : instructions(F))
    if (auto *Load = dyn_cast<LoadInst>(&I); Load && keptBits(*Load))
      Masked.push_back(Load);
  if (Masked.empty() || F.getParent()->getDataLayout().isBigEndian())
    return;
  const DominatorTree Dominators(F);
  const LoopInfo Loops(Dominators);
  for (LoadInst *Load : Masked) {
    // The end of a key comes once. In a loop, whole words vectorise better.
    if (Loops.getLoopFor(Load->getParent()))
      continue;
    IRBuilder<> Builder(Load);
    LoadInst *Narrow =
        Builder.CreateAlignedLoad(Builder.getIntNTy(keptBits(*Load)),
                                  Load->getPointerOperand(), Load->getAlign());
    Load->replaceAllUsesWith(Builder.CreateZExt(Narrow, Load->getType()));
    Load->eraseFromParent();
  }
}

} // namespace deadbyte
