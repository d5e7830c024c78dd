#include "plugin/hooks/RefFrames.h"
#include "plugin/heap/FrameHash.h"
#include "plugin/hooks/RefRuntime.h"
#include "plugin/support/Calls.h"
#include "plugin/support/Target.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

namespace deadbyte {

static CallInst *asChangeHook(Value &Instruction) {
  auto *Call = dyn_cast<CallInst>(&Instruction);
  Function *Callee = Call ? Call->getCalledFunction() : nullptr;
  return Callee && Callee->getName() == RefRuntime::ChangeHook ? Call : nullptr;
}

namespace {
/// What a member function that changes a count does for its own object. This is
/// how a smart pointer is known without a rule.
enum class Member : uint8_t { Other, Structor, Assignment };
} // namespace

static Member kindOf(const Function &F) {
  ItaniumPartialDemangler Name;
  std::string Symbol = F.getName().str();
  if (F.arg_empty() || !F.getArg(0)->getType()->isPointerTy() ||
      Name.partialDemangle(Symbol.c_str()) || !Name.isFunction())
    return Member::Other;
  if (Name.isCtorOrDtor())
    return Member::Structor;
  std::unique_ptr<char, decltype(&std::free)> Base(
      Name.getFunctionBaseName(nullptr, nullptr), std::free);
  return StringRef(Base.get()) == "operator=" ? Member::Assignment
                                              : Member::Other;
}

/// Inlines F at the wanted calls, and makes each caller's object the holder.
/// Returns those callers.
static SetVector<Function *>
inlineIntoHolders(Function &F, function_ref<bool(CallBase &)> IsWanted) {
  constexpr unsigned LargestInlined = 200;
  SetVector<Function *> Callers;
  if (!canInline(F, LargestInlined))
    return Callers;
  for (CallBase *Call : exactCallsTo(F)) {
    if (!IsWanted(*Call))
      continue;
    Function *Caller = Call->getFunction();
    Value *OwnObject = Call->getArgOperand(0);
    InlineFunctionInfo Inlined;
    InlineFunction(*Call, Inlined);
    for (CallBase *Copy : Inlined.InlinedCallSites) {
      if (!asChangeHook(*Copy))
        continue;
      // A rule may have named the holder.
      auto &Holder = Copy->getArgOperandUse(RefRuntime::HolderArgument);
      if (isa<ConstantPointerNull>(Holder) || Holder == OwnObject)
        Holder.set(Caller->getArg(0));
    }
    Callers.insert(Caller);
  }
  return Callers;
}

void passHolders(Function &Hooked) {
  if (Hooked.arg_empty())
    return;
  auto IsInMember = [](CallBase &Call) {
    return kindOf(*Call.getFunction()) != Member::Other;
  };
  // An assignment may make a temporary and swap with it.
  auto IsOnTemporary = [](CallBase &Call) {
    return isa<AllocaInst>(Call.getArgOperand(0)) &&
           kindOf(*Call.getFunction()) == Member::Assignment;
  };
  for (Function *Direct : inlineIntoHolders(Hooked, IsInMember))
    inlineIntoHolders(*Direct, IsOnTemporary);
}

bool shareRefFrames(Function &F) {
  const Module &M = *F.getParent();
  if (F.hasOptNone() || !M.getFunction(RefRuntime::ChangeHook) || !isHosted(M))
    return false;
  SmallVector<CallInst *> Hooks;
  for (Instruction &Next : instructions(F))
    if (CallInst *Hook = asChangeHook(Next);
        Hook && isa<ConstantPointerNull>(
                    Hook->getArgOperand(RefRuntime::CallersArgument)))
      Hooks.push_back(Hook);
  FrameHash Callers;
  for (CallInst *Hook : Hooks) {
    if (isa<ConstantPointerNull>(Hook->getArgOperand(1))) {
      Hook->eraseFromParent();
      continue;
    }
    Hook->setArgOperand(RefRuntime::CallersArgument,
                        Callers.variableFor(*Hook));
    // Many a release is of null, and the function tests for that anyway.
    if (Value *Object = Hook->getArgOperand(1);
        !isa<GetElementPtrInst, GlobalValue, AllocaInst>(Object)) {
      Instruction *Then =
          SplitBlockAndInsertIfThen(IRBuilder<>(Hook).CreateIsNotNull(Object),
                                    Hook, /*Unreachable=*/false);
      Hook->moveBefore(*Then->getParent(), Then->getIterator());
    }
    RefRuntime(*F.getParent()).specialize(*Hook);
  }
  return !Hooks.empty();
}

} // namespace deadbyte
