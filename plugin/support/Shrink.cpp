#include "plugin/support/Shrink.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace deadbyte {

/// Constants that may be merged share one section, which GNU ld keeps whole.
static void separateConstants(Module &M) {
  for (GlobalVariable &Each : M.globals())
    if (Each.isConstant() && Each.hasPrivateLinkage()) {
      Each.setLinkage(GlobalValue::InternalLinkage);
      Each.setSection((".rodata." + Each.getName()).str());
    }
}

/// Variables that were visible only for the optimiser's sake can now be merged
/// with the others, and share their address.
static void hideVariables(Module &M) {
  for (GlobalVariable &Each : M.globals())
    if (!Each.isDeclaration() && Each.getName().starts_with("_Z")) {
      Each.setLinkage(GlobalValue::InternalLinkage);
      Each.setComdat(nullptr);
    }
}

/// A branch on zero is one instruction, and a branch on the lowest bit is two.
static void testFlagsForZero(Function &F) {
  for (Instruction &I : make_early_inc_range(instructions(F))) {
    auto *Flag = dyn_cast<TruncInst>(&I);
    if (!Flag || !Flag->hasNoUnsignedWrap() || !Flag->getType()->isIntegerTy(1))
      continue;
    Flag->replaceAllUsesWith(
        IRBuilder<>(Flag).CreateIsNotNull(Flag->getOperand(0)));
    Flag->eraseFromParent();
  }
}

/// A function that has saved its return address ends in less code with a call
/// than with a jump.
static void dropNeedlessTailCalls(Function &F) {
  SmallVector<CallInst *> Calls;
  for (Instruction &I : instructions(F))
    if (auto *Call = dyn_cast<CallInst>(&I);
        Call && !Call->isInlineAsm() &&
        (!isa<IntrinsicInst>(Call) || isa<MemIntrinsic>(Call)))
      Calls.push_back(Call);
  if (Calls.size() > 1)
    for (CallInst *Call : Calls)
      if (!Call->isMustTailCall())
        Call->setTailCall(false);
}

void shrinkForThumb(Module &M) {
  separateConstants(M);
  hideVariables(M);
  for (Function &F : M) {
    testFlagsForZero(F);
    dropNeedlessTailCalls(F);
  }
}

} // namespace deadbyte
