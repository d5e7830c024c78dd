#include "plugin/hooks/PoolSite.h"
#include "plugin/access/Accesses.h"
#include "plugin/hooks/PoolBody.h"
#include "plugin/support/Runtime.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

namespace deadbyte {

static bool fitsWord(const Type *Scalar, const Module &M) {
  return Scalar->isPointerTy() ||
         (Scalar->isIntegerTy() &&
          Scalar->getIntegerBitWidth() <= wordOf(M)->getBitWidth());
}

Value *toWord(IRBuilderBase &Builder, Value *Scalar) {
  const Module &M = *Builder.GetInsertBlock()->getModule();
  if (Scalar->getType()->isPointerTy())
    return Builder.CreatePtrToInt(Scalar, wordOf(M));
  if (!fitsWord(Scalar->getType(), M))
    Scalar = Builder.CreateBinaryIntrinsic(
        Intrinsic::umin, Scalar,
        ConstantInt::get(Scalar->getType(), wordOf(M)->getBitMask()));
  return Builder.CreateZExtOrTrunc(Scalar, wordOf(M));
}

Value *fromWord(IRBuilderBase &Builder, Value *Word, Type *Wanted) {
  return Wanted->isPointerTy() ? Builder.CreateIntToPtr(Word, Wanted)
                               : Builder.CreateZExtOrTrunc(Word, Wanted);
}

static PoolRole roleOf(Role Plays) {
  switch (Plays) {
  case Role::Alloc:
    return PoolRole::Alloc;
  case Role::Free:
    return PoolRole::Free;
  case Role::Realloc:
    return PoolRole::Realloc;
  case Role::SizeOf:
    return PoolRole::SizeOf;
  case Role::Reset:
    return PoolRole::Reset;
  case Role::CreatePool:
    return PoolRole::Create;
  case Role::DestroyPool:
    return PoolRole::Destroy;
  case Role::Move:
    return PoolRole::Move;
  default:
    return PoolRole::Walker;
  }
}

/// Of a product the first parameter is taken, which is usually the count.
static SizeParameter parameterOf(const HookSite &Site,
                                 std::optional<Key> Which) {
  SizeParameter Found;
  if (!Which || !Site.has(*Which))
    return Found;
  for (const BoundTerm &Term : Site.rule().Operands.at(*Which)) {
    Argument *Whole = Found.Count ? nullptr : Site.argumentOf(Term);
    if (Whole && fitsWord(Whole->getType(), *Site.function().getParent())) {
      Found.Count = Whole;
      Found.IsSigned = Term.IsSigned;
    } else {
      Found.Unit.push_back(Term);
    }
  }
  return Found;
}

static Argument *wholeParameter(const HookSite &Site, Key Which) {
  SizeParameter Found = parameterOf(Site, Which);
  return Found.Unit.empty() ? Found.Count : nullptr;
}

static void findResult(PoolSite &Into) {
  const HookSite &Site = Into.Site;
  const Function &F = Site.function();
  BoundTerm Given;
  Given.Root = BoundTerm::Result;
  if (Site.has(Key::Result))
    Given = Site.rule().Operands.at(Key::Result).front();
  if (Given.Steps.empty()) {
    Into.ReturnsResult = Given.Root == BoundTerm::Result &&
                         fitsWord(F.getReturnType(), *F.getParent());
    return;
  }
  CountField &Last = Given.Steps.back().Field;
  if (Given.Root == BoundTerm::Result ||
      Last.Bytes != F.getDataLayout().getPointerSize())
    return;
  Last.Bytes = 0;
  Into.ResultPlace = {Given};
}

PoolSite::PoolSite(const HookSite &Site, const HeapSettings &Heap)
    : Site(Site), Heap(Heap) {
  const BoundRule &Rule = Site.rule();
  Facts.Role = roleOf(Rule.Plays);
  if (Key Stated = Facts.Role == PoolRole::Free ? Key::Size : Key::OldSize;
      Site.has(Stated))
    OldSizeKey = Stated;
  for (Key Each : {Key::Parent, Key::To})
    if (Site.has(Each))
      OtherKey = Each;
  Pool = wholeParameter(Site, Key::Pool);
  Ptr = wholeParameter(Site, Key::Ptr);
  OldSize = parameterOf(Site, OldSizeKey);
  if (allocates())
    Size = parameterOf(Site, Key::Size);
  if (Size.Count && Size.Count->getType()->isIntegerTy())
    Facts.LargestCount = std::min(
        {uint64_t{UINT32_MAX},
         maxUIntN(Size.Count->getType()->getIntegerBitWidth() - Size.IsSigned),
         largestAccepted(*Size.Count)});
  if (allocates() || Facts.Role == PoolRole::SizeOf)
    findResult(*this);
  if (allocates() && ReturnsResult && Heap.Traits.Mode != HeapMode::Observe)
    EarlyFailures = earlyFailuresOf(Site.function());

  const std::pair<PoolRuleFlag, bool> Flags[] = {
      {HasPool, Site.has(Key::Pool)},
      {HasPtr, Site.has(Key::Ptr)},
      {HasOldSize, OldSizeKey.has_value()},
      {HasOther, OtherKey.has_value()},
      {CanSetSize, Size.Count},
      {CanSetResult, ReturnsResult || !ResultPlace.empty()},
      {IsZeroed, Rule.Flags.Zeroed},
      {KeepsAtZero, Rule.Flags.ZeroKeeps},
      // Nothing says what status goes with a failure.
      {NeverReturnsNull,
       !ReturnsResult || Site.function().hasRetAttribute(Attribute::NonNull)},
      {IgnoresBytes, Heap.Traits.keepsPoison()},
      {IsPrebuilt, Site.isThunk()},
      {PoolComesLater, comesLater(Key::Pool)},
      {CanRefuse, Site.conditionNeedsResult()}};
  for (auto [Flag, Holds] : Flags)
    Facts.Flags |= Holds ? Flag : 0;
}

bool PoolSite::comesLater(Key Which) const {
  if (Which == Key::Pool && Facts.Role == PoolRole::Create)
    return !Pool;
  return Facts.Role == PoolRole::Move && Site.needsResult(Which);
}

SmallVector<Argument *> PoolSite::savedArguments() const {
  SmallVector<Argument *> Saved;
  for (Argument &Each : Site.function().args())
    if (&Each != Ptr && &Each != Size.Count && &Each != OldSize.Count)
      Saved.push_back(&Each);
  return Saved;
}

bool PoolSite::canDelay() const {
  Function &F = Site.function();
  // A status cannot be made up, but null is what a realloc that frees returns.
  bool NeedsAnswer =
      !F.getReturnType()->isVoidTy() && !F.getReturnType()->isPointerTy();
  bool Frees = Facts.Role == PoolRole::Free ||
               (Facts.Role == PoolRole::Realloc && !has(KeepsAtZero) &&
                Size.Count && ReturnsResult);
  return Frees && Heap.Traits.Mode == HeapMode::Wrap && Ptr && !NeedsAnswer &&
         !has(CanRefuse) && !F.isVarArg() &&
         (!OldSize.Count || OldSize.Unit.empty()) &&
         savedArguments().size() <= MaxSavedArguments &&
         all_of(F.args(),
                [&](const Argument &Each) {
                  return fitsWord(Each.getType(), *F.getParent()) &&
                         !Each.hasPointeeInMemoryValueAttr();
                }) &&
         !onlyMovesMarks(F, Pool);
}

static Function *copyOf(Function &F) {
  ValueToValueMapTy Copies;
  Function *Copy = CloneFunction(&F, Copies);
  Copy->setName(F.getName() + ".delayed");
  Copy->setLinkage(GlobalValue::InternalLinkage);
  Copy->setComdat(nullptr);
  Copy->setPrefixData(nullptr);
  Copy->setAlignment(MaybeAlign());
  for (Instruction &I : instructions(*Copy))
    if (I.mayReadOrWriteMemory())
      leaveUnchecked(I);
  return Copy;
}

Function *createReplay(const PoolSite &Free) {
  Function &F = Free.Site.function();
  Module &M = *F.getParent();
  IRBuilder<> Builder(M.getContext());
  Type *Word = wordOf(M);
  Function *Replay = Function::createWithDefaultAttr(
      FunctionType::get(Builder.getVoidTy(), {Word, Word, Builder.getPtrTy()},
                        false),
      GlobalValue::InternalLinkage, F.getAddressSpace(), "deadbyte.replay", &M);
  Builder.SetInsertPoint(BasicBlock::Create(M.getContext(), "", Replay));

  SmallVector<Value *> Arguments;
  unsigned Saved = 0;
  for (Argument &Each : F.args()) {
    Value *Given = ConstantInt::get(Word, 0);
    if (&Each == Free.Ptr) {
      Given = Replay->getArg(0);
    } else if (&Each == Free.OldSize.Count) {
      Given = Replay->getArg(1);
    } else if (&Each != Free.Size.Count) {
      Given = Builder.CreateLoad(
          Word, Builder.CreateConstGEP1_32(Word, Replay->getArg(2), Saved++));
      leaveUnchecked(*cast<Instruction>(Given));
    }
    Arguments.push_back(fromWord(Builder, Given, Each.getType()));
  }
  CallInst *Call = Builder.CreateCall(copyOf(F), Arguments);
  Call->setCallingConv(F.getCallingConv());
  Call->setAttributes(F.getAttributes().removeFnAttributes(M.getContext()));
  // Inlined here it would lose its lines.
  Call->setIsNoInline();
  Builder.CreateRetVoid();
  return Replay;
}

} // namespace deadbyte
