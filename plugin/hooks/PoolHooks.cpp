#include "plugin/hooks/PoolHooks.h"
#include "plugin/access/AccessChecks.h"
#include "plugin/access/Accesses.h"
#include "plugin/hooks/HookedFunctions.h"
#include "plugin/hooks/PoolSite.h"
#include "plugin/support/Runtime.h"
#include "plugin/support/Target.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;

namespace deadbyte {

/// The position of a field of PoolCall in what the hooks are given, in words.
#define DEADBYTE_FIELD(Name)                                                   \
  (PoolScratchWords + (offsetof(PoolCall, Name) / sizeof(uintptr_t)))

namespace {

/// Wraps the body of one function in the hooks of one rule.
class Wrapper {
public:
  Wrapper(const PoolSite &Hooked, GlobalVariable &Rule, bool Delays)
      : Hooked(Hooked), Site(Hooked.Site), F(Site.function()), Rule(Rule),
        Delays(Delays), Word(wordOf(*F.getParent())), Builder(F.getContext()) {}

  void wrap();

private:
  Value *field(unsigned Index) {
    return Builder.CreateConstInBoundsGEP1_32(Word, Call, Index);
  }
  void store(unsigned Index, Value *Scalar) {
    leaveUnchecked(*Builder.CreateStore(toWord(Builder, Scalar), field(Index)));
  }
  Value *load(unsigned Index) {
    LoadInst *Read = Builder.CreateLoad(Word, field(Index));
    leaveUnchecked(*Read);
    return Read;
  }
  Value *unitOf(const SizeParameter &Size);
  void storeOperands(bool AtExit);
  Value *countOf(const SizeParameter &Size, unsigned Index, Value *Given,
                 Value *Unit);
  void callHook(StringRef Name, ArrayRef<Value *> Arguments, BasicBlock *IfTrue,
                BasicBlock *IfFalse, BasicBlock *IfNotCounted);
  void retryAt(Use &Failure, BasicBlock *Body, BasicBlock *Done);
  Value *statusOfSuccess();
  void deliverResult(ReturnInst &Return, BasicBlock *Skipped);

  const PoolSite &Hooked;
  const HookSite &Site;
  Function &F;
  GlobalVariable &Rule;
  bool Delays;
  IntegerType *Word;
  IRBuilder<> Builder;
  AllocaInst *Call = nullptr;
  /// Whether the rule's `if` lets this call count.
  Value *Counts = nullptr;
};

} // namespace

static std::string nameOf(PoolRole Role) {
  constexpr const char *Names[] = {
#define DEADBYTE_POOL_ROLE(Role, Name, Hooks) #Name,
#include "abi/PoolRoles.def"
#undef DEADBYTE_POOL_ROLE
  };
  return Names[to_underlying(Role)];
}

Value *Wrapper::unitOf(const SizeParameter &Size) {
  return Size.Unit.empty() ? ConstantInt::get(Word, 1)
                           : toWord(Builder, Site.evaluate(Builder, Size.Unit));
}

/// Calls Visit with the position of each operand, and its key if the rule has
/// it at that time.
static void
forEachOperand(const PoolSite &Hooked, bool AtExit,
               function_ref<void(unsigned, std::optional<Key>)> Visit) {
  const std::pair<unsigned, std::optional<Key>> Operands[] = {
      {DEADBYTE_FIELD(Pool), Key::Pool},
      {DEADBYTE_FIELD(Ptr), Key::Ptr},
      {DEADBYTE_FIELD(Size),
       Hooked.allocates() ? std::optional(Key::Size) : std::nullopt},
      {DEADBYTE_FIELD(OldSize), Hooked.OldSizeKey},
      {DEADBYTE_FIELD(Align), Key::Align},
      {DEADBYTE_FIELD(Other), Hooked.OtherKey},
      {DEADBYTE_FIELD(Result), std::nullopt}};
  for (auto [Index, Which] : Operands)
    Visit(Index, Which && Hooked.Site.has(*Which) &&
                         Hooked.comesLater(*Which) == AtExit
                     ? Which
                     : std::nullopt);
}

void Wrapper::storeOperands(bool AtExit) {
  forEachOperand(Hooked, AtExit, [&](unsigned Index, std::optional<Key> Which) {
    if (Which)
      store(Index, Site.evaluate(Builder, *Which));
    else if (!AtExit && isHosted(*F.getParent()))
      store(Index, ConstantInt::get(Word, 0));
  });
}

/// What a size parameter has to be for the size that the runtime asks for.
Value *Wrapper::countOf(const SizeParameter &Size, unsigned Index, Value *Given,
                        Value *Unit) {
  Value *Wanted = load(Index);
  Type *Narrow = Size.Count->getType();
  if (Size.Unit.empty())
    return fromWord(Builder, Wanted, Narrow);
  Value *Divisor = Builder.CreateBinaryIntrinsic(Intrinsic::umax, Unit,
                                                 ConstantInt::get(Word, 1));
  return Builder.CreateSelect(
      Builder.CreateICmpEQ(Wanted, Given), Size.Count,
      fromWord(Builder, Builder.CreateUDiv(Wanted, Divisor), Narrow));
}

void Wrapper::callHook(StringRef Name, ArrayRef<Value *> Arguments,
                       BasicBlock *IfTrue, BasicBlock *IfFalse,
                       BasicBlock *IfNotCounted) {
  if (!isa<Constant>(Counts) || cast<Constant>(Counts)->isNullValue()) {
    BasicBlock *Counted = BasicBlock::Create(F.getContext(), "", &F, IfTrue);
    Builder.CreateCondBr(Counts, Counted, IfNotCounted);
    Builder.SetInsertPoint(Counted);
  }
  std::string Entry = "pool_" + Name.str();
  if (isHosted(*F.getParent()))
    Entry += "_" + nameOf(Hooked.Facts.Role);
  CallInst *Hook = callEntry(Builder, Entry, Builder.getInt1Ty(), Arguments);
  Hook->addRetAttr(Attribute::ZExt);
  // The runtime knows a rule by the address of this call.
  Hook->setCannotDuplicate();
  Builder.CreateCondBr(Hook, IfTrue, IfFalse);
}

/// Treats a way out that never returns as a null result, which the runtime may
/// be able to mend: our pads or our quarantine may be why.
void Wrapper::retryAt(Use &Failure, BasicBlock *Body, BasicBlock *Done) {
  auto *Doomed = cast<BasicBlock>(Failure.get());
  BasicBlock *Failed = BasicBlock::Create(F.getContext(), "", &F, Doomed);
  BasicBlock *Final = BasicBlock::Create(F.getContext(), "", &F, Doomed);
  Failure.set(Failed);
  Builder.SetInsertPoint(Failed);
  store(DEADBYTE_FIELD(Result), ConstantInt::get(Word, 0));
  callHook("leave", Call, Body, Final, Doomed);
  Builder.SetInsertPoint(Final);
  Builder.CreateCondBr(Builder.CreateIsNull(load(DEADBYTE_FIELD(Result))),
                       Doomed, Done);
}

/// What a function that did not run returns, if that is not its block.
Value *Wrapper::statusOfSuccess() {
  Type *Status = F.getReturnType();
  if (!Status->isIntegerTy())
    return Constant::getNullValue(Status);
  int64_t Value = Status->isIntegerTy(1);
  if (Site.conditionNeedsResult()) {
    const BoundCondition &Test = *Site.rule().If;
    bool Above =
        Test.Compare == Comparison::NE || Test.Compare == Comparison::GT;
    Value = Test.Right + Above - (Test.Compare == Comparison::LT);
  }
  return Builder.CreateTrunc(Builder.getInt64(Value), Status);
}

/// The builder stands at the start of the block that returns.
void Wrapper::deliverResult(ReturnInst &Return, BasicBlock *Skipped) {
  Value *Returned = Return.getReturnValue();
  if (Hooked.ReturnsResult) {
    Returned =
        fromWord(Builder, load(DEADBYTE_FIELD(Result)), Returned->getType());
  } else if (Returned) {
    PHINode *Either = Builder.CreatePHI(Returned->getType(), 2);
    for (BasicBlock *From : predecessors(Return.getParent()))
      Either->addIncoming(From == Skipped ? statusOfSuccess() : Returned, From);
    Returned = Either;
  }
  if (Returned)
    Return.setOperand(0, Returned);
  if (Hooked.ResultPlace.empty())
    return;
  Value *Place = Site.evaluate(Builder, Hooked.ResultPlace);
  Place = Builder.CreateSelect(Builder.CreateIsNull(Place),
                               field(DEADBYTE_FIELD(Result)), Place);
  leaveUnchecked(*Builder.CreateAlignedStore(load(DEADBYTE_FIELD(Result)),
                                             Place, Align()));
}

void Wrapper::wrap() {
  LLVMContext &Context = F.getContext();
  auto UsesOf = [](Argument *Changed) {
    return Changed ? to_vector(make_pointer_range(Changed->uses()))
                   : SmallVector<Use *>();
  };
  auto PtrUses = UsesOf(Hooked.Ptr);
  auto SizeUses = UsesOf(Hooked.Size.Count);
  auto OldSizeUses = UsesOf(Hooked.OldSize.Count);

  Site.atEntry(Builder);
  DebugLoc Start = Builder.getCurrentDebugLocation();
  BasicBlock &Head = F.getEntryBlock();
  BasicBlock *Body = Head.splitBasicBlock(Builder.GetInsertPoint());
  Head.getTerminator()->eraseFromParent();
  Builder.SetInsertPoint(&Head, Head.begin());
  Builder.SetCurrentDebugLocation(Start);
  Call = Builder.CreateAlloca(ArrayType::get(
      Word, PoolScratchWords + (sizeof(PoolCall) / sizeof(uintptr_t))));
  Call->setMetadata(PoolCallMark, MDNode::get(Context, {}));
  Builder.SetInsertPoint(&Head);
  storeOperands(/*AtExit=*/false);
  Value *Unit = unitOf(Hooked.Size);
  Value *OldUnit = unitOf(Hooked.OldSize);
  if (Hooked.allocates())
    store(DEADBYTE_FIELD(Unit), Unit);
  if (Delays)
    for (auto [Index, Saved] : enumerate(Hooked.savedArguments()))
      store(DEADBYTE_FIELD(Saved) + Index, Saved);
  Value *GivenSize = load(DEADBYTE_FIELD(Size));
  Value *GivenOldSize = load(DEADBYTE_FIELD(OldSize));
  Counts =
      Site.conditionNeedsResult() ? Builder.getTrue() : Site.condition(Builder);
  BasicBlock *Skipped = BasicBlock::Create(Context, "", &F, Body);
  callHook("enter", {Call, &Rule}, Body, Skipped, Body);

  Builder.SetInsertPoint(Body, Body->begin());
  Builder.SetCurrentDebugLocation(Start);
  auto Replace = [](ArrayRef<Use *> Uses, Value *New) {
    for (Use *Each : Uses)
      Each->set(New);
  };
  if (Hooked.Ptr)
    Replace(PtrUses, fromWord(Builder, load(DEADBYTE_FIELD(Ptr)),
                              Hooked.Ptr->getType()));
  if (Hooked.Size.Count)
    Replace(SizeUses,
            countOf(Hooked.Size, DEADBYTE_FIELD(Size), GivenSize, Unit));
  if (Hooked.OldSize.Count)
    Replace(OldSizeUses, countOf(Hooked.OldSize, DEADBYTE_FIELD(OldSize),
                                 GivenOldSize, OldUnit));

  if (!Site.atExit(Builder)) {
    IRBuilder<>(Skipped).CreateBr(Body);
    return;
  }
  auto &Return = cast<ReturnInst>(*Builder.GetInsertPoint());
  storeOperands(/*AtExit=*/true);
  if (Site.has(Key::Result))
    store(DEADBYTE_FIELD(Result), Site.evaluate(Builder, Key::Result));
  else if (Hooked.ReturnsResult)
    store(DEADBYTE_FIELD(Result), Return.getReturnValue());
  if (Site.conditionNeedsResult())
    store(DEADBYTE_FIELD(Accepted), Site.condition(Builder));
  BasicBlock *Tail = Return.getParent();
  BasicBlock *Done = Tail->splitBasicBlock(&Return);
  Tail->getTerminator()->eraseFromParent();
  Builder.SetInsertPoint(Tail);
  Builder.SetCurrentDebugLocation(Start);
  callHook("leave", Call, Hooked.allocates() ? Body : Done, Done, Done);
  for (Use *Failure : Hooked.EarlyFailures)
    retryAt(*Failure, Body, Done);
  IRBuilder<>(Skipped).CreateBr(Done);
  Builder.SetInsertPoint(&Return);
  deliverResult(Return, Skipped);
}

static bool needsMeasures(const PoolSite &Hooked) {
  return Hooked.OldSizeKey || Hooked.Site.has(Key::Align) ||
         !Hooked.Size.Unit.empty() || Hooked.Facts.Role == PoolRole::Realloc ||
         Hooked.Heap.Traits.Pads == HeapPads::Both;
}

template <typename Plain>
static Constant *bytesOf(LLVMContext &Context, const Plain &Object) {
  static_assert(std::has_unique_object_representations_v<Plain>);
  return ConstantDataArray::get(
      Context,
      ArrayRef(reinterpret_cast<const uint8_t *>(&Object), sizeof(Object)));
}

/// The runtime's table or function of that name if it is needed, or else null.
static Constant *tableIf(bool IsNeeded, Module &M, const Twine &Name) {
  PointerType *Pointer = PointerType::getUnqual(M.getContext());
  if (!IsNeeded)
    return ConstantPointerNull::get(Pointer);
  return runtimeVariable(M, "pool_" + Name, Pointer);
}

static Constant *roleHook(Module &M, StringRef When, PoolRole Role) {
  constexpr const char *Names[] = {
#define DEADBYTE_POOL_ROLE(Role, Name, Hooks) #Hooks,
#include "abi/PoolRoles.def"
#undef DEADBYTE_POOL_ROLE
  };
  return tableIf(true, M, When + Names[to_underlying(Role)]);
}

static Constant *textOf(Module &M, StringRef Text) {
  return IRBuilder<>(M.getContext()).CreateGlobalString(Text, "", 0, &M);
}

/// It has a section of its own, so that the linker can drop it.
static GlobalVariable &addToFlash(Module &M, const Twine &Name,
                                  ArrayRef<Constant *> Members) {
  Constant *Fields = ConstantStruct::getAnon(Members, /*Packed=*/true);
  auto *Added = new GlobalVariable(M, Fields->getType(), /*isConstant=*/true,
                                   GlobalValue::PrivateLinkage, Fields, Name);
  Added->setAlignment(M.getDataLayout().getPointerABIAlignment(0));
  Added->setSection((".rodata." + Name).str());
  return *Added;
}

static Constant *sharedByRules(Module &M, const HeapSettings &Heap,
                               ArrayRef<PoolSite> All) {
  const std::string Name = "deadbyte.heap." + Heap.Name;
  if (GlobalVariable *Known = M.getNamedGlobal(Name))
    return Known;
  const bool Measures = any_of(All, [&](const PoolSite &Each) {
    return &Each.Heap == &Heap && needsMeasures(Each);
  });
  return &addToFlash(M, Name,
                     {textOf(M, Heap.Name), tableIf(Measures, M, "measures"),
                      tableIf(Heap.Traits.BlocksArePools, M, "families"),
                      bytesOf(M.getContext(), Heap.Traits)});
}

static PoolRuleFacts factsOf(const PoolSite &Hooked, bool Delays) {
  PoolRuleFacts Facts = Hooked.Facts;
  if (Delays)
    for (const Argument *Saved : Hooked.savedArguments()) {
      if (Saved->getType()->isPointerTy() && Saved != Hooked.Pool)
        Facts.SavedPointers |= 1U << Facts.SavedArguments;
      ++Facts.SavedArguments;
    }
  if (!isHosted(*Hooked.Site.function().getParent()))
    forEachOperand(Hooked, /*AtExit=*/false,
                   [&](unsigned Index, std::optional<Key> Which) {
                     Facts.Unset |= !Which << (Index - PoolScratchWords);
                   });
  return Facts;
}

static GlobalVariable &createRule(const PoolSite &Hooked, Function *Replay,
                                  ArrayRef<PoolSite> All) {
  Function &F = Hooked.Site.function();
  Module &M = *F.getParent();
  LLVMContext &Context = M.getContext();
  const HeapSettings &Heap = Hooked.Heap;
  Constant *Null = ConstantPointerNull::get(PointerType::getUnqual(Context));
  Constant *Facts = bytesOf(Context, factsOf(Hooked, Replay));
  if (!isHosted(M)) {
    const PoolRole Role = Hooked.Facts.Role;
    SmallVector<Constant *> Members{
        sharedByRules(M, Heap, All), Replay ? Replay : Null,
        roleHook(M, "enter", Role), roleHook(M, "leave", Role), Facts};
    if (Role == PoolRole::Free || Role == PoolRole::Realloc)
      Members.push_back(
          ConstantDataArray::getString(Context, Hooked.Site.sourceName()));
    return addToFlash(M, "deadbyte.pool_rule." + F.getName(), Members);
  }
  Constant *Fields = ConstantStruct::getAnon(
      {Null, textOf(M, Heap.Name), textOf(M, Hooked.Site.sourceName()),
       Heap.Wrappers.empty() ? Null : textOf(M, join(Heap.Wrappers, ",")),
       Replay ? Replay : Null,
       tableIf(Heap.Traits.BlocksArePools, M, "families"),
       bytesOf(Context, Heap.Traits), Facts});
  return *new GlobalVariable(M, Fields->getType(), /*isConstant=*/false,
                             GlobalValue::PrivateLinkage, Fields,
                             "deadbyte.pool_rule");
}

/// The calls through pointers that an allocator's function makes, itself or in
/// its helpers. One that is handed the pool goes to a part of the allocator.
static SmallVector<CallBase *>
callbacksOf(const PoolSite &Hooked, const SmallPtrSetImpl<Function *> &Others) {
  SmallVector<CallBase *> Found;
  SmallSetVector<Function *, 8> Reached;
  Reached.insert(&Hooked.Site.function());
  for (size_t Index = 0; Index < Reached.size(); ++Index)
    for (Instruction &I : instructions(*Reached[Index])) {
      auto *Call = dyn_cast<CallBase>(&I);
      if (!Call)
        continue;
      if (Function *Callee = Call->getCalledFunction();
          Callee && !Others.contains(Callee))
        Reached.insert(Callee);
      if (Call->isIndirectCall() && !Call->isMustTailCall() &&
          (Call->arg_empty() ||
           sourceOf(Call->getArgOperand(0)) != Hooked.Pool))
        Found.push_back(Call);
    }
  return Found;
}

static void markCallback(CallBase &Call) {
  IRBuilder<> Builder(&Call);
  Type *Word = wordOf(*Call.getModule());
  Value *First = ConstantInt::get(Word, 1);
  if (!Call.arg_empty() && Call.getArgOperand(0)->getType()->isPointerTy())
    First = toWord(Builder, Call.getArgOperand(0));
  Value *Token = callEntry(Builder, "pool_enter_callback", Word, First);
  auto *Invoke = dyn_cast<InvokeInst>(&Call);
  Builder.SetInsertPoint(
      Invoke ? SplitEdge(Call.getParent(), Invoke->getNormalDest())
                   ->getFirstInsertionPt()
             : std::next(Call.getIterator()));
  Builder.SetCurrentDebugLocation(Call.getDebugLoc());
  callEntry(Builder, "pool_leave_callback", Builder.getVoidTy(), Token);
}

/// A free that is still delayed when its module is unloaded is never made.
static void forgetAtUnload(Module &M, ArrayRef<Function *> Replays) {
  IRBuilder<> Builder(M.getContext());
  Function *Destructor = Function::createWithDefaultAttr(
      FunctionType::get(Builder.getVoidTy(), false),
      GlobalValue::InternalLinkage, M.getDataLayout().getProgramAddressSpace(),
      "deadbyte.unload_pools", &M);
  Builder.SetInsertPoint(BasicBlock::Create(M.getContext(), "", Destructor));
  for (Function *Each : Replays)
    callEntry(Builder, "pool_unload", Builder.getVoidTy(), Each);
  Builder.CreateRetVoid();
  appendToGlobalDtors(M, Destructor, /*Priority=*/1);
}

static bool hasEarlyOperands(const PoolSite &Hooked) {
  for (const auto &[Which, Operand] : Hooked.Site.rule().Operands)
    if (Which != Key::Result && Hooked.Site.needsResult(Which) &&
        !Hooked.comesLater(Which)) {
      Hooked.Site.function().getContext().emitError(
          "deadbyte: `" + nameOf(Which) + "` of " + Hooked.Site.sourceName() +
          " is needed before the call, so it cannot mention `result`");
      return false;
    }
  return true;
}

void insertPoolHooks(Module &M, const Bindings &Bound,
                     ArrayRef<HookSite> Sites) {
  std::vector<PoolSite> Hooked;
  SmallPtrSet<Function *, 16> Functions;
  for (const HookSite &Site : Sites) {
    if (sectionOf(Site.rule().Plays) != Section::Heaps)
      continue;
    if (PoolSite Made(Site, Bound.Heaps[Site.rule().Owner]);
        hasEarlyOperands(Made))
      Hooked.push_back(Made);
    Functions.insert(&Site.function());
  }

  // Each copy of a free is made before any hook goes in.
  SmallVector<Function *> Replays;
  SmallSetVector<CallBase *, 8> Callbacks;
  for (const PoolSite &Each : Hooked) {
    SmallVector<CallBase *> Own;
    if (!Each.allocates() && Each.Facts.Role != PoolRole::Create)
      Own = callbacksOf(Each, Functions);
    Callbacks.insert(Own.begin(), Own.end());
    // A destructor has to run when the program says so. A lock need not.
    bool MayDestruct = any_of(Own, [](const CallBase *Call) {
      return !Call->arg_empty() &&
             Call->getArgOperand(0)->getType()->isPointerTy();
    });
    Replays.push_back(Each.canDelay() && !MayDestruct ? createReplay(Each)
                                                      : nullptr);
  }
  for (CallBase *Call : Callbacks)
    markCallback(*Call);

  for (auto [Each, Replay] : zip(Hooked, Replays)) {
    Wrapper(Each, createRule(Each, Replay, Hooked), Replay).wrap();
    // The runtime tells whether a call is still running by its frame.
    Function &F = Each.Site.function();
    F.removeFnAttr(Attribute::AlwaysInline);
    F.removeFnAttr(Attribute::InlineHint);
    F.addFnAttr(Attribute::NoInline);
    F.addFnAttr(InAllocator);
  }
  erase(Replays, nullptr);
  if (!Replays.empty() && isHosted(M))
    forgetAtUnload(M, Replays);
}

} // namespace deadbyte
