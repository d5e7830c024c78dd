#include "plugin/hooks/PoolMemory.h"
#include "plugin/access/AccessChecks.h"
#include "plugin/access/Accesses.h"
#include "plugin/hooks/PoolSite.h"
#include "plugin/support/Runtime.h"
#include "plugin/support/Target.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace deadbyte {

// The module flags that carry the first step's decisions to the second.
static constexpr StringLiteral HasRecords = "deadbyte.pool_records";
static constexpr StringLiteral HasManualPoison = "deadbyte.manual_poison";

static void redirect(Module &M, const Twine &From, const Twine &To) {
  Function *Named = M.getFunction(From.str());
  if (!Named || !Named->isDeclaration())
    return;
  Named->replaceAllUsesWith(
      declareEntry(M, To, Named->getFunctionType(), Named->getAttributes())
          .getCallee());
}

bool redirectPoolCalls(Module &M, const Bindings &Bound) {
  bool HasEntries = Bound.ManualPoisoning;
  bool ByAddress = Bound.ManualPoisoning;
  for (const HeapSettings &Each : Bound.Heaps) {
    HeapMode Mode = Each.Traits.Mode;
    HasEntries |= Mode != HeapMode::Replace;
    ByAddress |= Mode == HeapMode::Observe ||
                 (Mode == HeapMode::Wrap && !Each.Traits.keepsPoison());
  }
  bool IsHosted = isHosted(M);
  // With no main heap to serve from, every pool has entries.
  if (IsHosted ? HasEntries : !Bound.Heaps.empty())
    M.addModuleFlag(Module::Max, HasRecords, 1);
  if (!HasEntries || !IsHosted)
    return ByAddress;
  // Code that calls these outright, not through the macros, needs no flag.
  if (Bound.ManualPoisoning || M.getFunction("__asan_poison_memory_region") ||
      M.getFunction("__asan_unpoison_memory_region")) {
    ByAddress = true;
    M.addModuleFlag(Module::Max, HasManualPoison, 1);
    for (StringRef Name : {"poison_memory_region", "unpoison_memory_region",
                           "address_is_poisoned", "region_is_poisoned"})
      redirect(M, "__asan_" + Name, Name);
  }
  for (StringRef Name : {"mmap", "munmap", "mremap", "mprotect"})
    redirect(M, Name, Name);
  redirect(M, "mmap64", "mmap");
  return ByAddress;
}

/// A block's address comes from a hook, which the optimiser cannot see through.
/// So an access that names a variable is made by the allocator, or by code that
/// has another use for the memory: a write ends the records that it meets.
static void excuseIfNamed(CallInst &Check, bool KeepsReads) {
  StringRef Name = entryCalledBy(Check);
  if (Name.empty() || Check.arg_empty() ||
      !Check.getArgOperand(0)->getType()->isPointerTy())
    return;
  SmallVector<const Value *, 4> Objects;
  getUnderlyingObjects(Check.getArgOperand(0), Objects);
  if (!all_of(Objects, IsaPred<AllocaInst, GlobalVariable>))
    return;
  bool IsLoad = Name.consume_front("load");
  bool IsScalar = IsLoad || Name.consume_front("store");
  uint64_t Bytes = 0;
  if (IsScalar ? !Name.empty() && Name.getAsInteger(10, Bytes)
               : !is_contained({"memset", "memcpy", "memmove"}, Name))
    return;
  if (IsLoad) {
    if (!KeepsReads)
      Check.eraseFromParent();
    return;
  }
  IRBuilder<> Builder(&Check);
  Value *Size = Bytes ? ConstantInt::get(wordOf(*Check.getModule()), Bytes)
                      : Check.getArgOperand(Check.arg_size() - 1);
  callEntry(Builder, "pool_overwrite", Builder.getVoidTy(),
            {Check.getArgOperand(0), Size})
      ->setDoesNotThrow();
  // Firmware's checks ask only the records, which now have no objection.
  if (IsScalar && !isHosted(*Check.getModule()))
    Check.eraseFromParent();
}

/// Whether a pool's memory, or its own object, could be this variable.
static bool mayHoldRecords(const AllocaInst &Local) {
  return (Local.isArrayAllocation() ||
          Local.getAllocatedType()->isAggregateType()) &&
         !Local.hasMetadata(PoolCallMark) && isHandedOn(&Local);
}

namespace {
/// Calls the runtime where a part of one function's frame changes hands, if any
/// record lies in a stack below that part's end.
class FrameWatcher {
public:
  explicit FrameWatcher(Function &F) : F(F), Builder(F.getContext()) {}

  void leaveFrame(Instruction &Before) {
    moveTo(Before);
    leave(nullptr,
          Builder.CreateIntrinsic(Builder.getPtrTy(), Intrinsic::frameaddress,
                                  Builder.getInt32(0)));
  }
  /// Null stands for the stack pointer.
  void leaveBelow(Instruction &Before, Value *End) {
    moveTo(Before);
    leave(nullptr, End ? End : Builder.CreateStackSave());
  }
  void leaveVariable(Instruction &Before, AllocaInst &Local) {
    auto Size = Local.getAllocationSize(F.getDataLayout());
    if (!Size || Size->isScalable())
      return;
    moveTo(Before);
    leave(&Local, Builder.CreatePtrAdd(&Local, Builder.getInt64(*Size)));
  }

private:
  void moveTo(Instruction &Before) {
    Builder.SetInsertPoint(&Before);
    if (DISubprogram *Source = F.getSubprogram();
        Source && !Before.getDebugLoc())
      Builder.SetCurrentDebugLocation(
          DILocation::get(F.getContext(), 0, 0, Source));
  }

  void leave(Value *Begin, Value *End) {
    Type *Pointer = Builder.getPtrTy();
    LoadInst *Mark = Builder.CreateLoad(
        Pointer, runtimeVariable(*F.getParent(), "pool_stack_mark", Pointer));
    Mark->setAtomic(AtomicOrdering::Monotonic);
    DebugLoc Where = Builder.getCurrentDebugLocation();
    Builder.SetInsertPoint(SplitBlockAndInsertIfThen(
        Builder.CreateICmpUGT(End, Mark), Builder.GetInsertPoint(), false,
        MDBuilder(F.getContext()).createUnlikelyBranchWeights()));
    Builder.SetCurrentDebugLocation(Where);
    callEntry(Builder, "pool_leave_stack", Builder.getVoidTy(),
              {Begin ? Begin : Constant::getNullValue(Pointer), End})
        ->setDoesNotThrow();
  }

  Function &F;
  IRBuilder<> Builder;
};
} // namespace

/// Whether the function returns next, which deals with all of its variables.
static bool isAtReturn(const Instruction &I) {
  const Instruction *Next = &I;
  while (Next->isLifetimeStartOrEnd())
    Next = Next->getNextNode();
  return isa<ReturnInst>(Next);
}

static void watchFrame(Function &F) {
  SmallPtrSet<const Value *, 8> Watched;
  SmallVector<Instruction *> Steps;
  for (Instruction &I : instructions(F)) {
    if (auto *Local = dyn_cast<AllocaInst>(&I); Local && mayHoldRecords(*Local))
      Watched.insert(Local);
    if (isa<CallInst, ReturnInst, LandingPadInst>(I))
      Steps.push_back(&I);
  }
  FrameWatcher Watcher(F);
  for (Instruction *I : Steps) {
    auto *Call = dyn_cast<CallInst>(I);
    auto *Landing = dyn_cast<LandingPadInst>(I);
    if ((Landing && Landing->getNumClauses()) ||
        (Call && Call->canReturnTwice()))
      Watcher.leaveBelow(*I->getNextNode(), nullptr);
    else if (Watched.empty())
      continue;
    else if (isa<ReturnInst>(I) &&
             !I->getParent()->getTerminatingMustTailCall())
      Watcher.leaveFrame(*I);
    else if (Call && Call->isMustTailCall())
      Watcher.leaveFrame(*I);
    else if (Call && Call->getIntrinsicID() == Intrinsic::stackrestore)
      Watcher.leaveBelow(*I, Call->getArgOperand(0));
    else if (Call && Call->getIntrinsicID() == Intrinsic::lifetime_end &&
             !isAtReturn(*I))
      if (Value *Local = Call->getArgOperand(Call->arg_size() - 1);
          Watched.contains(Local))
        Watcher.leaveVariable(*I, *cast<AllocaInst>(Local));
  }
  if (Watched.empty())
    return;
  // The frame's last user may have been left by an exception or by longjmp.
  gatherVariables(F.getEntryBlock());
  Watcher.leaveFrame(*F.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  // Inlined at link time, it would take its caller's frame for its own.
  F.removeFnAttr(Attribute::AlwaysInline);
  F.addFnAttr(Attribute::NoInline);
  F.removeFnAttr(Attribute::Memory);
}

void watchVariables(Module &M) {
  if (!M.getModuleFlag(HasRecords))
    return;
  bool KeepsReads = M.getModuleFlag(HasManualPoison);
  for (Function &F : M) {
    if (F.isDeclaration() || F.hasFnAttribute(Attribute::Naked) ||
        F.isPresplitCoroutine() || isResolver(F))
      continue;
    for (Instruction &I : make_early_inc_range(instructions(F)))
      if (auto *Call = dyn_cast<CallInst>(&I))
        excuseIfNamed(*Call, KeepsReads);
    watchFrame(F);
  }
}

} // namespace deadbyte
