#include "plugin/support/Runtime.h"
#include "plugin/support/Calls.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace deadbyte {

static constexpr StringLiteral Prefix = "__deadbyte_";

IntegerType *wordOf(const Module &M) {
  return M.getDataLayout().getIntPtrType(M.getContext());
}

Constant *runtimeVariable(Module &M, const Twine &Name, Type *Holds) {
  return M.getOrInsertGlobal((Prefix + Name).str(), Holds);
}

FunctionCallee declareEntry(Module &M, const Twine &Name, FunctionType *Type,
                            AttributeList Attributes) {
  return M.getOrInsertFunction(
      (Prefix + Name).str(), Type,
      Attributes.addFnAttribute(M.getContext(), Attribute::NonLazyBind));
}

CallInst *callEntry(IRBuilderBase &Builder, const Twine &Name, Type *Result,
                    ArrayRef<Value *> Arguments) {
  CallInst *Call =
      Builder.CreateCall(declareEntry(*Builder.GetInsertBlock()->getModule(),
                                      Name, exactType(Result, Arguments)),
                         Arguments);
  Call->setTailCallKind(CallInst::TCK_NoTail);
  return Call;
}

StringRef entryNameOf(const Function &F) {
  StringRef Name = F.getName();
  return Name.consume_front(Prefix) ? Name : "";
}

StringRef entryCalledBy(const Value &Call) {
  const auto *Made = dyn_cast<CallBase>(&Call);
  const auto *Callee =
      Made ? dyn_cast<Function>(Made->getCalledOperand()) : nullptr;
  return Callee ? entryNameOf(*Callee) : "";
}

} // namespace deadbyte
