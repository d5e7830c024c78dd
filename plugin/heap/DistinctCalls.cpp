#include "plugin/heap/DistinctCalls.h"
#include "plugin/support/Runtime.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/TargetParser/Triple.h"

using namespace llvm;

namespace deadbyte {

static void addBarrierAfter(CallInst &Call) {
  IRBuilder<> Builder(Call.getNextNode());
  Builder.SetCurrentDebugLocation(Call.getDebugLoc());
  CallInst *Barrier = Builder.CreateCall(
      InlineAsm::get(FunctionType::get(Builder.getVoidTy(), false), "", "",
                     /*hasSideEffects=*/true));
  Barrier->setDoesNotThrow();
  Barrier->setOnlyAccessesInaccessibleMemory();
}

void keepCallsDistinct(Module &M) {
  if (!Triple(M.getTargetTriple()).isX86())
    return;
  for (Function &F : M) {
    if (F.hasOptNone())
      continue;
    SmallMapVector<Function *, SmallVector<CallInst *, 2>, 4> Calls;
    for (Instruction &Next : instructions(F))
      if (auto *Call = dyn_cast<CallInst>(&Next); Call && Call->cannotMerge() &&
                                                  !Call->isMustTailCall() &&
                                                  !entryCalledBy(*Call).empty())
        Calls[Call->getCalledFunction()].push_back(Call);
    for (const auto &Alike : make_second_range(Calls))
      if (Alike.size() > 1)
        for (CallInst *Call : Alike)
          addBarrierAfter(*Call);
  }
}

} // namespace deadbyte
