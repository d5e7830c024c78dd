#include "plugin/hooks/HookedFunctions.h"
#include "plugin/support/Calls.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace deadbyte {

static void unifyReturns(Function &F) {
  SmallVector<ReturnInst *> Returns;
  for (BasicBlock &Block : F) {
    if (CallInst *Last = Block.getTerminatingMustTailCall())
      Last->setTailCallKind(CallInst::TCK_None);
    if (auto *Return = dyn_cast<ReturnInst>(Block.getTerminator()))
      Returns.push_back(Return);
  }
  if (Returns.size() < 2)
    return;
  BasicBlock *Exit = BasicBlock::Create(F.getContext(), "", &F);
  IRBuilder<> Builder(Exit);
  PHINode *Result = F.getReturnType()->isVoidTy()
                        ? nullptr
                        : Builder.CreatePHI(F.getReturnType(), Returns.size());
  Builder.Insert(ReturnInst::Create(F.getContext(), Result));
  for (ReturnInst *Return : Returns) {
    if (Result)
      Result->addIncoming(Return->getReturnValue(), Return->getParent());
    IRBuilder<>(Return).CreateBr(Exit);
    Return->eraseFromParent();
  }
}

/// The hooks have effects, and name the caller by its return address.
static void prepareCalls(Function &F) {
  F.removeFnAttr(Attribute::Memory);
  F.removeFnAttr(Attribute::Speculatable);
  for (CallBase *Call : callsTo(F)) {
    Call->removeFnAttr(Attribute::Memory);
    Call->setCannotMerge();
    if (auto *Plain = dyn_cast<CallInst>(Call);
        Plain && !Call->isMustTailCall())
      Plain->setTailCallKind(CallInst::TCK_NoTail);
  }
}

/// A body that is here only for inlining need not be the one that runs.
static void settleDefinition(Function &F) {
  if (!F.hasAvailableExternallyLinkage())
    return;
  if (F.hasFnAttribute(Attribute::AlwaysInline))
    F.setLinkage(GlobalValue::InternalLinkage);
  else
    F.deleteBody();
}

HookedFunctions::HookedFunctions(Module &M, const Bindings &Bound,
                                 const FunctionMarks &Marks) {
  for (const BoundFunction &Each : Bound.Functions) {
    if (Each.Rules.empty())
      continue;
    SmallVector<Function *, 2> Variants = functionsOf(Each, M, Marks);
    // The variants of a constructor or destructor call one another.
    SmallPtrSet<Function *, 2> Delegating;
    for (Function *F : Variants) {
      settleDefinition(*F);
      for (CallBase *Call : callsTo(*F))
        if (Call->getFunction() != F)
          Delegating.insert(Call->getFunction());
    }
    for (Function *F : Variants) {
      if (F->isDeclaration()) {
        for (const Thunk &Made : createThunks(*F, Each)) {
          add(*Made.StandIn, Each, /*IsThunk=*/true);
          Thunks.push_back(Made);
        }
      } else if (!F->hasFnAttribute(Attribute::Naked)) {
        stamp(*F);
        if (!Delegating.contains(F))
          add(*F, Each, /*IsThunk=*/false);
      }
    }
  }
  addSlots(M, Bound);
  dropForwarders();
}

/// The calls of the pointer that is read from Address.
static void findCalls(Value &Address, SmallVectorImpl<CallBase *> &Calls) {
  for (User *Reader : Address.users()) {
    if (isa<IntrinsicInst>(Reader))
      findCalls(*Reader, Calls);
    else if (isa<LoadInst>(Reader))
      append_range(Calls, callsTo(*Reader));
  }
}

void HookedFunctions::addSlots(Module &M, const Bindings &Bound) {
  StringMap<SmallVector<CallBase *>> Calls;
  for (auto [Address, Text] : fieldMarksIn(M))
    findCalls(*Address, Calls[Text]);
  for (const BoundFunction &Each : Bound.Functions)
    for (CallBase *Call : Calls.lookup(Each.Mark))
      if (!Each.Rules.empty() && !Call->isMustTailCall())
        add(*Thunks.emplace_back(createThunk(*Call, Each)).StandIn, Each,
            /*IsThunk=*/true);
}

void HookedFunctions::add(Function &F, const BoundFunction &Bound,
                          bool IsThunk) {
  unifyReturns(F);
  prepareCalls(F);
  for (const BoundRule &Rule : Bound.Rules)
    Sites.emplace_back(F, Bound, Rule, IsThunk);
}

Value *sourceOf(Value *Pointer) {
  Pointer = Pointer->stripInBoundsConstantOffsets();
  auto *Load = dyn_cast<LoadInst>(Pointer);
  auto *Local =
      Load ? dyn_cast<AllocaInst>(Load->getPointerOperand()) : nullptr;
  if (!Local)
    return Pointer;
  Value *Stored = nullptr;
  for (User *Other : Local->users())
    if (auto *Store = dyn_cast<StoreInst>(Other);
        Store && std::exchange(Stored, Store->getValueOperand()))
      return Pointer;
  return Stored ? Stored : Pointer;
}

static Argument *objectOf(const HookSite &Site) {
  bool Counts =
      Site.rule().Plays == Role::Retain || Site.rule().Plays == Role::Release;
  return Counts ? Site.argumentOf(Site.rule().Operands.at(Key::Object).front())
                : nullptr;
}

/// An overload or an override that hands its object on to another retain is not
/// a second one. A heap's hooks see such nesting at run time.
void HookedFunctions::dropForwarders() {
  using Change = std::tuple<Value *, Role, unsigned>;
  DenseSet<Change> Forwarded;
  for (const HookSite &Inner : Sites)
    if (Argument *Object = objectOf(Inner))
      for (CallBase *Call : callsTo(Inner.function()))
        if (Call->getFunction() != &Inner.function() &&
            Object->getArgNo() < Call->arg_size())
          Forwarded.insert({sourceOf(Call->getArgOperand(Object->getArgNo())),
                            Inner.rule().Plays, Inner.rule().Owner});
  erase_if(Sites, [&](const HookSite &Outer) {
    return objectOf(Outer) &&
           Forwarded.contains(
               {objectOf(Outer), Outer.rule().Plays, Outer.rule().Owner});
  });
}

void HookedFunctions::finish() {
  for (const Thunk &Made : Thunks)
    finishThunk(Made);
}

} // namespace deadbyte
