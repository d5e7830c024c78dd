#include "plugin/access/Callees.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace deadbyte {

// Both searches start from the best case and take back what does not hold, so
// that they see through recursion.

/// What a function does on its way to an abort or a throw does not concern the
/// code after its call.
static bool mayFreeAndReturn(const Instruction &I) {
  return !isa<UnreachableInst, ResumeInst>(I.getParent()->getTerminator()) &&
         mayFree(I);
}

void markCalleesThatNeverFree(Module &M) {
  SmallVector<Function *> Assumed;
  for (Function &F : M)
    if (!F.isDeclaration() && !F.isInterposable() && !F.hasOptNone() &&
        !F.hasFnAttribute(Attribute::Naked) && !F.isPresplitCoroutine() &&
        (F.isDSOLocal() || F.hasLinkOnceODRLinkage())) {
      F.addFnAttr(NeverFrees);
      Assumed.push_back(&F);
    }
  SmallVector<Function *> Wrong;
  auto TakeBack = [&](Function &F) {
    F.removeFnAttr(NeverFrees);
    Wrong.push_back(&F);
  };
  for (Function *F : Assumed)
    if (any_of(instructions(*F), mayFreeAndReturn))
      TakeBack(*F);
  while (!Wrong.empty())
    for (User *By : Wrong.pop_back_val()->users())
      if (auto *Call = dyn_cast<CallInst>(By);
          Call && Call->getFunction()->hasFnAttribute(NeverFrees) &&
          mayFreeAndReturn(*Call))
        TakeBack(*Call->getFunction());
}

static bool hasOnlyKnownCallers(const Function &F) {
  return F.hasLocalLinkage() && !F.hasOptNone() && !F.isPresplitCoroutine() &&
         all_of(F.uses(), [&](const Use &Named) {
           const auto *Call = dyn_cast<CallBase>(Named.getUser());
           return Call && Call->isCallee(&Named) &&
                  Call->getCalledFunction() == &F &&
                  !Call->getFunction()->isPresplitCoroutine();
         });
}

void markArgumentsOutsideBlocks(Module &M, ArrayRef<Function *> Checked,
                                CheckForm Form) {
  SetVector<Function *> Callers;
  for (Function &F : make_pointee_range(Checked)) {
    if (!hasOnlyKnownCallers(F))
      continue;
    for (Argument &Each : F.args())
      if (Each.getType()->isPointerTy())
        Each.addAttr(Attribute::get(M.getContext(), OutsideBlocks));
    for (User *By : F.users())
      Callers.insert(cast<CallBase>(By)->getFunction());
  }
  while (!Callers.empty()) {
    Function &Caller = *Callers.pop_back_val();
    AccessFinder Finder(M.getDataLayout(), Form);
    for (Instruction &I : instructions(Caller)) {
      auto *Call = dyn_cast<CallBase>(&I);
      Function *Callee = Call ? Call->getCalledFunction() : nullptr;
      if (!Callee)
        continue;
      for (auto [Formal, Actual] : zip(Callee->args(), Call->args()))
        if (isOutsideBlocks(Formal) && Finder.mayBeInBlock(Actual)) {
          Callee->removeParamAttr(Formal.getArgNo(), OutsideBlocks);
          Callers.insert(Callee);
        }
    }
  }
}

} // namespace deadbyte
