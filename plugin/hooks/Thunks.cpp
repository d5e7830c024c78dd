#include "plugin/hooks/Thunks.h"
#include "abi/Abi.h"
#include "plugin/access/Accesses.h"
#include "plugin/support/Calls.h"
#include "plugin/support/Runtime.h"
#include "plugin/support/Target.h"
#include "llvm/IR/DIBuilder.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace deadbyte {

constexpr StringLiteral ThunkSuffix = ".deadbyte";
/// -fsanitize=function puts this much between the stamp and the entry.
constexpr unsigned SanitizersBytes = 8;

/// One word of the target's.
static ConstantInt *stampOf(const Module &M) {
  constexpr uint64_t Stamp = 0x9e6b6f6f68626400;
  IntegerType *Word = wordOf(M);
  return ConstantInt::get(Word, Stamp >> (64 - Word->getBitWidth()));
}

static std::string sharedName(const Function &Real) {
  return (Real.getName() + ThunkSuffix).str();
}

/// A program may test whether a callback is a certain function. That holds for
/// the address of its thunk too.
static void widenComparisons(Function &Real, Constant &Other) {
  for (User *Use : to_vector(Real.users())) {
    auto *Test = dyn_cast<ICmpInst>(Use);
    if (!Test || !Test->isEquality())
      continue;
    auto *Second = Test->clone();
    Second->replaceUsesOfWith(&Real, &Other);
    IRBuilder<> Builder(Test->getNextNode());
    Builder.Insert(Second);
    auto *Both = Builder.Insert(BinaryOperator::Create(
        Test->getPredicate() == CmpInst::ICMP_EQ ? Instruction::Or
                                                 : Instruction::And,
        Second, Second));
    Test->replaceAllUsesWith(Both);
    Both->setOperand(0, Test);
  }
}

void stamp(Function &Definition) {
  if (Definition.hasLocalLinkage() || Definition.hasPrefixData())
    return;
  ConstantInt *Stamp = stampOf(*Definition.getParent());
  SmallVector<Constant *, 4> Words{Stamp};
  // Firmware saves the flash of this where nothing can come between.
  if (isHosted(*Definition.getParent()) ||
      Definition.hasMetadata(LLVMContext::MD_func_sanitize) ||
      Definition.hasMetadata(LLVMContext::MD_kcfi_type))
    Words.insert(Words.begin(), (128 / Stamp->getBitWidth()) - 1,
                 ConstantInt::get(Stamp->getType(), 0));
  Definition.setPrefixData(ConstantStruct::getAnon(Words));
  // The stamp and the entry are then on one page.
  const unsigned Bytes = Words.size() * Stamp->getBitWidth() / 8;
  Definition.setAlignment(
      std::max(Definition.getAlign().valueOrOne(), Align(2 * Bytes)));

  if (Definition.isDiscardableIfUnused())
    return;
  // The linker prefers this to the thunks, so the function has one address.
  GlobalAlias *Alias = GlobalAlias::create(sharedName(Definition), &Definition);
  Alias->setVisibility(Definition.getVisibility());
  Alias->setDSOLocal(Definition.isDSOLocal());
  if (!Definition.isDSOLocal())
    widenComparisons(Definition, *Alias);
}

static void describeSource(Function &StandIn, const BoundFunction &Bound) {
  Module &M = *StandIn.getParent();
  if (M.debug_compile_units().empty())
    return;
  DICompileUnit *Unit = *M.debug_compile_units_begin();
  DIBuilder Debug(M, /*AllowUnresolved=*/false, Unit);
  DIFile *File = Debug.createFile(Bound.File, Unit->getDirectory());
  DISubprogram *Source = Debug.createFunction(
      File, Bound.SourceName + ThunkSuffix.str(), "", File, Bound.Line,
      Debug.createSubroutineType(Debug.getOrCreateTypeArray({})), Bound.Line,
      DINode::FlagArtificial, DISubprogram::SPFlagDefinition);
  StandIn.setSubprogram(Source);
  Debug.finalizeSubprogram(Source);
}

static void callAndReturn(BasicBlock &Block, const Thunk &Made) {
  Function &StandIn = *Made.StandIn;
  LLVMContext &Context = StandIn.getContext();
  IRBuilder<> Builder(&Block);
  Builder.SetCurrentDebugLocation(startOf(StandIn));
  SmallVector<Value *> Arguments(make_pointer_range(StandIn.args()));
  erase(Arguments, Made.Real);
  CallInst *Call = Builder.CreateCall(Made.RealType, Made.Real, Arguments);
  Call->setCallingConv(StandIn.getCallingConv());
  Call->setAttributes(StandIn.getAttributes().removeFnAttributes(Context));
  if (Call->getType()->isVoidTy())
    Builder.CreateRetVoid();
  else
    Builder.CreateRet(Call);
}

static void addBody(const Thunk &Made) {
  callAndReturn(
      *BasicBlock::Create(Made.StandIn->getContext(), "", Made.StandIn), Made);
}

/// Like gives the target's features, on which the passing of vectors depends.
/// The result is weak until it is finished, so that nothing inlines it early.
static Function *createStandIn(FunctionType *Type, AttributeList Passing,
                               CallingConv::ID Convention, Function &Like,
                               const Twine &Name, const BoundFunction &Bound) {
  LLVMContext &Context = Like.getContext();
  Function *StandIn = Function::createWithDefaultAttr(
      Type, GlobalValue::WeakAnyLinkage, Like.getAddressSpace(), Name,
      Like.getParent());
  StandIn->setAttributes(Passing.removeFnAttributes(Context).addFnAttributes(
      Context, AttrBuilder(Context, StandIn->getAttributes().getFnAttrs())));
  for (StringRef Kind : {"target-cpu", "target-features", "tune-cpu"})
    if (Like.hasFnAttribute(Kind))
      StandIn->addFnAttr(Like.getFnAttribute(Kind));
  StandIn->setCallingConv(Convention);
  describeSource(*StandIn, Bound);
  return StandIn;
}

static void redirectCalls(Function &Real, const BoundFunction &Bound,
                          SmallVectorImpl<Thunk> &Thunks) {
  // Nothing could pass variable arguments on, so a variadic function gets one
  // for each way in which it is called.
  DenseMap<std::tuple<Type *, Type *, AttributeList, unsigned>, Function *>
      StandIns;
  for (CallBase *Call : callsTo(Real)) {
    if (Call->isMustTailCall() && Real.isVarArg())
      continue;
    FunctionType *Called = Call->getFunctionType();
    FunctionType *Exact =
        exactType(Call->getType(), SmallVector<Value *>(Call->args()));
    AttributeList Passing =
        Exact == Real.getFunctionType()
            ? Real.getAttributes()
            : Call->getAttributes().removeFnAttributes(Real.getContext());
    Function *&StandIn =
        StandIns[{Called, Exact, Passing, Call->doesNotThrow()}];
    if (!StandIn) {
      StandIn = createStandIn(Exact, Passing, Real.getCallingConv(), Real,
                              sharedName(Real) + ".call", Bound);
      if (Call->doesNotThrow())
        StandIn->setDoesNotThrow();
      Thunks.push_back({StandIn, &Real, Called, false});
    }
    Call->setCalledFunction(StandIn);
    Call->removeFnAttr(Attribute::Builtin);
  }
}

/// Without exceptions, firmware must not come to need an unwinder.
bool usesExceptions(const Module &M) {
  return any_of(M, [](const Function &F) {
    return F.hasPersonalityFn() || (!F.isDeclaration() && !F.doesNotThrow());
  });
}

static Thunk redirectAddress(Function &Real, const BoundFunction &Bound) {
  Function *Shared =
      createStandIn(Real.getFunctionType(), Real.getAttributes(),
                    Real.getCallingConv(), Real, sharedName(Real), Bound);
  if (Real.doesNotThrow() || !usesExceptions(*Real.getParent()))
    Shared->setDoesNotThrow();
  Shared->setVisibility(Real.getVisibility());
  widenComparisons(Real, *Shared);
  Real.replaceUsesWithIf(Shared, [](Use &Address) {
    auto *Test = dyn_cast<ICmpInst>(Address.getUser());
    return !Test || !Test->isEquality();
  });
  return {Shared, &Real, Real.getFunctionType(), true};
}

SmallVector<Thunk, 2> createThunks(Function &Real, const BoundFunction &Bound) {
  SmallVector<Thunk, 2> Thunks;
  // Its second return would be to a frame that is gone.
  if (Real.hasFnAttribute(Attribute::ReturnsTwice))
    return Thunks;
  redirectCalls(Real, Bound, Thunks);
  // Where a weak function is missing, its address must stay null.
  if (!Real.use_empty() && !Real.isVarArg() && !Real.hasExternalWeakLinkage())
    Thunks.push_back(redirectAddress(Real, Bound));
  for_each(Thunks, addBody);
  // Otherwise its address could be that of a PLT entry, which has no stamp.
  if (Real.hasDefaultVisibility() && isHosted(*Real.getParent()))
    Real.setDSOLocal(false);
  return Thunks;
}

Thunk createThunk(CallBase &Indirect, const BoundFunction &Bound) {
  SmallVector<Value *> Arguments(Indirect.args());
  Arguments.push_back(Indirect.getCalledOperand());
  Function *StandIn = createStandIn(
      exactType(Indirect.getType(), Arguments), Indirect.getAttributes(),
      Indirect.getCallingConv(), *Indirect.getFunction(),
      Bound.SourceName + ThunkSuffix + ".call", Bound);
  Thunk Made = {StandIn, std::prev(StandIn->arg_end()),
                Indirect.getFunctionType(), false};
  if (Indirect.doesNotThrow())
    StandIn->setDoesNotThrow();
  addBody(Made);

  IRBuilder<> Builder(&Indirect);
  CallBase *Direct = nullptr;
  if (auto *Invoke = dyn_cast<InvokeInst>(&Indirect))
    Direct = Builder.CreateInvoke(StandIn, Invoke->getNormalDest(),
                                  Invoke->getUnwindDest(), Arguments);
  else
    Direct = Builder.CreateCall(StandIn, Arguments);
  Direct->setAttributes(Indirect.getAttributes());
  Direct->setCallingConv(Indirect.getCallingConv());
  Indirect.replaceAllUsesWith(Direct);
  Indirect.eraseFromParent();
  return Made;
}

static Value *isStamped(IRBuilderBase &Builder, Value &Real) {
  ConstantInt *Stamp = stampOf(*Builder.GetInsertBlock()->getModule());
  Type *Word = Stamp->getType();
  auto Constant = [&](int64_t Value) {
    return ConstantInt::getSigned(Word, Value);
  };
  // The lowest bit only says that the code is Thumb. The page before the entry
  // need not be mapped, and no stamp is ever on it.
  Value *Entry =
      Builder.CreateAnd(Builder.CreatePtrToInt(&Real, Word), Constant(-2));
  Value *Area = Builder.CreateBinaryIntrinsic(
      Intrinsic::umax,
      Builder.CreateSub(Entry,
                        Constant((Stamp->getBitWidth() / 8) + SanitizersBytes)),
      Builder.CreateAnd(Entry, Constant(-int64_t{SmallestPage})));
  Value *Found = Builder.getFalse();
  for (int64_t Offset : {0U, SanitizersBytes}) {
    LoadInst *Read = Builder.CreateAlignedLoad(
        Word,
        Builder.CreateIntToPtr(Builder.CreateAdd(Area, Constant(Offset)),
                               Builder.getPtrTy()),
        Align(1), /*isVolatile=*/true);
    leaveUnchecked(*Read);
    Found = Builder.CreateOr(Builder.CreateICmpEQ(Read, Stamp), Found);
  }
  return Found;
}

void finishThunk(const Thunk &Made) {
  Function &StandIn = *Made.StandIn;
  LLVMContext &Context = StandIn.getContext();
  BasicBlock &Hooked = StandIn.getEntryBlock();
  IRBuilder<> Builder(BasicBlock::Create(Context, "", &StandIn, &Hooked));
  BasicBlock *Entry = Builder.GetInsertBlock();
  for (Instruction &Local : make_early_inc_range(Hooked))
    if (isa<AllocaInst>(Local))
      Local.moveBefore(*Entry, Entry->end());
  BasicBlock *Aside = BasicBlock::Create(Context, "", &StandIn);
  Builder.CreateCondBr(isStamped(Builder, *Made.Real), Aside, &Hooked);
  callAndReturn(*Aside, Made);

  StandIn.setLinkage(Made.IsShared ? GlobalValue::LinkOnceODRLinkage
                                   : GlobalValue::InternalLinkage);
  if (Made.IsShared)
    StandIn.setComdat(
        StandIn.getParent()->getOrInsertComdat(StandIn.getName()));
}

} // namespace deadbyte
