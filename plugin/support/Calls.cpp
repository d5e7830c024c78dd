#include "plugin/support/Calls.h"
#include "llvm/Analysis/InlineCost.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/Instructions.h"

using namespace llvm;

namespace deadbyte {

SmallVector<CallBase *> callsTo(Value &Callee) {
  SmallVector<CallBase *> Calls;
  for (Use &Named : Callee.uses())
    if (auto *Call = dyn_cast<CallBase>(Named.getUser());
        Call && Call->isCallee(&Named))
      Calls.push_back(Call);
  return Calls;
}

SmallVector<CallBase *> exactCallsTo(Function &F) {
  SmallVector<CallBase *> Calls = callsTo(F);
  erase_if(Calls, std::not_fn(&CallBase::getCalledFunction));
  return Calls;
}

FunctionType *exactType(Type *Result, ArrayRef<Value *> Arguments) {
  return FunctionType::get(
      Result, to_vector(map_range(Arguments, std::mem_fn(&Value::getType))),
      false);
}

CallBase *createLike(CallBase &Model, FunctionCallee Callee,
                     ArrayRef<Value *> Arguments, bool MayThrow) {
  SmallVector<OperandBundleDef, 1> Bundles;
  Model.getOperandBundlesAsDefs(Bundles);
  CallBase *Made = nullptr;
  if (auto *Invoke = dyn_cast<InvokeInst>(&Model); Invoke && MayThrow) {
    Made = InvokeInst::Create(Callee, Invoke->getNormalDest(),
                              Invoke->getUnwindDest(), Arguments, Bundles);
  } else {
    Made = CallInst::Create(Callee, Arguments, Bundles);
    cast<CallInst>(Made)->setTailCallKind(CallInst::TCK_NoTail);
  }
  Made->setDebugLoc(Model.getDebugLoc());
  return Made;
}

bool canInline(Function &F, unsigned Largest) {
  return !F.isDeclaration() && !F.isInterposable() &&
         !F.isPresplitCoroutine() && F.getInstructionCount() <= Largest &&
         isInlineViable(F).isSuccess();
}

DebugLoc startOf(const Function &F) {
  DISubprogram *Source = F.getSubprogram();
  return Source ? DILocation::get(F.getContext(), Source->getLine(), 0, Source)
                : nullptr;
}

} // namespace deadbyte
