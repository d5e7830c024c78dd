#include "plugin/hooks/Thunks.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/IR/DIBuilder.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/TargetParser/Triple.h"

using namespace llvm;

namespace deadbyte {

constexpr StringLiteral ThunkSuffix = ".deadbyte";
constexpr uint64_t Stamp = 0x9e6b6f6f68626400;
/// The stamp is the last word of these, or the first when -fsanitize=function
/// has put one of its own after it.
constexpr unsigned StampAreaBytes = 16;

static std::string sharedName(const Function &Real) {
  return (Real.getName() + ThunkSuffix).str();
}

/// A program may test whether a callback is a certain function. That holds for
/// the address of its thunk too.
static void widenComparisons(Function &Real, function_ref<Constant *()> Other) {
  for (User *Use : to_vector(Real.users())) {
    auto *Test = dyn_cast<ICmpInst>(Use);
    if (!Test || !Test->isEquality())
      continue;
    auto *Second = Test->clone();
    Second->replaceUsesOfWith(&Real, Other());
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
  Definition.setPrefixData(ConstantDataArray::get(
      Definition.getContext(), ArrayRef<uint64_t>{0, Stamp}));
  // The stamp and the entry are then on one page.
  Definition.setAlignment(
      std::max(Definition.getAlign().valueOrOne(), Align(2 * StampAreaBytes)));
  if (Definition.isDiscardableIfUnused())
    return;
  // The linker prefers this to the thunks, so the function has one address.
  GlobalAlias *Alias = GlobalAlias::create(sharedName(Definition), &Definition);
  Alias->setVisibility(Definition.getVisibility());
  Alias->setDSOLocal(Definition.isDSOLocal());
  if (!Definition.isDSOLocal())
    widenComparisons(Definition, [&] { return Alias; });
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

static void callAndReturn(IRBuilderBase &Builder, Function &StandIn,
                          Function &Real) {
  if (DISubprogram *Source = StandIn.getSubprogram())
    Builder.SetCurrentDebugLocation(
        DILocation::get(Real.getContext(), Source->getLine(), 0, Source));
  FunctionType *Type = StandIn.getFunctionType();
  if (Real.isVarArg() && Type->getNumParams() >= Real.arg_size())
    Type = FunctionType::get(Type->getReturnType(),
                             Type->params().take_front(Real.arg_size()), true);
  SmallVector<Value *> Arguments(make_pointer_range(StandIn.args()));
  CallInst *Call = Builder.CreateCall(Type, &Real, Arguments);
  Call->setCallingConv(StandIn.getCallingConv());
  Call->setAttributes(
      StandIn.getAttributes().removeFnAttributes(Real.getContext()));
  if (Call->getType()->isVoidTy())
    Builder.CreateRetVoid();
  else
    Builder.CreateRet(Call);
}

/// Weak until it is finished, so that nothing inlines it before then.
static Function *createStandIn(Function &Real, FunctionType *Type,
                               AttributeList Passing, const Twine &Name,
                               const BoundFunction &Bound) {
  LLVMContext &Context = Real.getContext();
  Function *StandIn = Function::createWithDefaultAttr(
      Type, GlobalValue::WeakAnyLinkage, Real.getAddressSpace(), Name,
      Real.getParent());
  AttrBuilder Own(Context, StandIn->getAttributes().getFnAttrs());
  for (Attribute Each : Real.getAttributes().getFnAttrs())
    if (Each.isStringAttribute() || Each.hasAttribute(Attribute::NoUnwind))
      Own.addAttribute(Each);
  Own.removeAttribute("alloc-family");
  StandIn->setAttributes(
      Passing.removeFnAttributes(Context).addFnAttributes(Context, Own));
  StandIn->setCallingConv(Real.getCallingConv());
  describeSource(*StandIn, Bound);
  return StandIn;
}

SmallVector<Thunk, 2> createThunks(Function &Real, const BoundFunction &Bound) {
  SmallVector<Thunk, 2> Thunks;
  // A variadic function gets one for each way in which it is called.
  DenseMap<std::pair<Type *, AttributeList>, Function *> ForCalls;
  for (Use &Callee : make_early_inc_range(Real.uses())) {
    auto *Call = dyn_cast<CallBase>(Callee.getUser());
    if (!Call || !Call->isCallee(&Callee) ||
        (Call->isMustTailCall() && Real.isVarArg()))
      continue;
    FunctionType *Signature = FunctionType::get(
        Call->getType(),
        to_vector(map_range(Call->args(),
                            [](Value *Given) { return Given->getType(); })),
        false);
    AttributeList Passing =
        Signature == Real.getFunctionType()
            ? Real.getAttributes()
            : Call->getAttributes().removeFnAttributes(Real.getContext());
    Function *&StandIn = ForCalls[{Signature, Passing}];
    if (!StandIn) {
      StandIn = createStandIn(Real, Signature, Passing,
                              sharedName(Real) + ".call", Bound);
      Thunks.push_back({StandIn, &Real, false});
    }
    Call->setCalledFunction(StandIn);
    Call->removeFnAttr(Attribute::Builtin);
  }

  // Where a weak function is missing, its address must stay null.
  if (!Real.use_empty() && !Real.isVarArg() && !Real.hasExternalWeakLinkage()) {
    Function *Shared =
        createStandIn(Real, Real.getFunctionType(), Real.getAttributes(),
                      sharedName(Real), Bound);
    Shared->setVisibility(Real.getVisibility());
    widenComparisons(Real, [&] { return Shared; });
    Real.replaceUsesWithIf(Shared, [](Use &Address) {
      auto *Test = dyn_cast<ICmpInst>(Address.getUser());
      return !Test || !Test->isEquality();
    });
    Thunks.push_back({Shared, &Real, true});
  }

  for (const Thunk &Made : Thunks) {
    IRBuilder<> Builder(
        BasicBlock::Create(Real.getContext(), "", Made.StandIn));
    callAndReturn(Builder, *Made.StandIn, Real);
  }
  return Thunks;
}

static Value *isStamped(IRBuilderBase &Builder, Function &Real) {
  // Otherwise its address could be that of a PLT entry.
  if (Real.hasDefaultVisibility() &&
      Triple(Real.getParent()->getTargetTriple()).isOSLinux())
    Real.setDSOLocal(false);
  Type *Word = Builder.getIntPtrTy(Real.getDataLayout());
  auto Constant = [&](int64_t Value) {
    return ConstantInt::getSigned(Word, Value);
  };
  // The lowest bit only says that the code is Thumb. The page before the entry
  // need not be mapped, and no stamp is ever on it.
  constexpr int64_t SmallestPage = 4096;
  Value *Entry =
      Builder.CreateAnd(Builder.CreatePtrToInt(&Real, Word), Constant(-2));
  Value *Area = Builder.CreateBinaryIntrinsic(
      Intrinsic::umax, Builder.CreateSub(Entry, Constant(StampAreaBytes)),
      Builder.CreateAnd(Entry, Constant(-SmallestPage)));
  Value *Found = Builder.getFalse();
  for (int64_t Offset : {0, 8}) {
    LoadInst *Read = Builder.CreateAlignedLoad(
        Builder.getInt64Ty(),
        Builder.CreateIntToPtr(Builder.CreateAdd(Area, Constant(Offset)),
                               Builder.getPtrTy()),
        Align(1), /*isVolatile=*/true);
    Read->setMetadata(LLVMContext::MD_nosanitize,
                      MDNode::get(Real.getContext(), {}));
    Found = Builder.CreateOr(
        Builder.CreateICmpEQ(Read, Builder.getInt64(Stamp)), Found);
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
  Builder.SetInsertPoint(Aside);
  callAndReturn(Builder, StandIn, *Made.Real);

  StandIn.setLinkage(Made.IsShared ? GlobalValue::LinkOnceODRLinkage
                                   : GlobalValue::InternalLinkage);
  if (Made.IsShared)
    StandIn.setComdat(
        StandIn.getParent()->getOrInsertComdat(StandIn.getName()));
}

} // namespace deadbyte
