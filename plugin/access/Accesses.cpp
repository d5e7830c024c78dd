#include "plugin/access/Accesses.h"
#include "abi/Abi.h"
#include "plugin/heap/AllocatorCalls.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;

namespace deadbyte {

static bool isVirtualTable(const Value *Object) {
  const auto *Load = dyn_cast<LoadInst>(Object);
  MDNode *Tag = Load ? Load->getMetadata(LLVMContext::MD_tbaa) : nullptr;
  return Tag && Tag->isTBAAVtableAccess();
}

/// Whether the source gives an address outright that a Cortex-M keeps for its
/// peripherals or for itself. No allocator has handed that out.
static bool isRegister(const Value *Object) {
  using namespace PatternMatch;
  uint64_t Address = 0;
  return match(Object, m_IntToPtr(m_ConstantInt(Address))) &&
         (Address >> 29 == 2 || Address >> 28 == 0xE);
}

bool isHandedOn(const Value *Pointer) {
  return any_of(Pointer->uses(), [](const Use &U) {
    const User *By = U.getUser();
    if (isa<GEPOperator>(By))
      return isHandedOn(By);
    return isa<StoreInst>(By)
               ? U.getOperandNo() != StoreInst::getPointerOperandIndex()
               : !isa<LoadInst, MemIntrinsic, ICmpInst>(By) &&
                     !(isa<Instruction>(By) &&
                       cast<Instruction>(By)->isLifetimeStartOrEnd());
  });
}

static bool hasArray(Type *Whole, const DataLayout &Layout) {
  if (Whole->isArrayTy())
    return Layout.getTypeAllocSize(Whole) > MinPadBytes;
  return any_of(Whole->subtypes(),
                [&](Type *Part) { return hasArray(Part, Layout); });
}

/// A pool can be carved out of a variable, if that has an array and its
/// address reaches the allocator's hooks.
bool AccessFinder::mayHoldBlocks(const Value *Object) {
  if (Form == CheckForm::Poison)
    return false;
  if (const auto *Global = dyn_cast<GlobalVariable>(Object))
    return !Global->isConstant() &&
           (Global->isDeclaration() ? Global->getValueType()->isAggregateType()
                                    : hasArray(Global->getValueType(), Layout));
  const auto *Local = dyn_cast<AllocaInst>(Object);
  if (!Local || (!Local->isArrayAllocation() &&
                 !hasArray(Local->getAllocatedType(), Layout)))
    return false;
  auto [Entry, IsNew] = Escapes.try_emplace(Object);
  if (IsNew)
    Entry->second = isHandedOn(Object);
  return Entry->second;
}

bool isOutsideBlocks(const Argument &Parameter) {
  return Parameter.getParent()->getAttributes().hasParamAttr(
      Parameter.getArgNo(), OutsideBlocks);
}

bool AccessFinder::mayBeInBlock(const Value *Address) {
  if (Address->getType()->getPointerAddressSpace() != 0 ||
      Address->isSwiftError())
    return false;
  if (Address->getType()->isVectorTy())
    return true;
  SmallVector<const Value *, 4> Objects;
  getUnderlyingObjects(Address, Objects);
  return any_of(Objects, [&](const Value *Object) {
    if (isa<AllocaInst, GlobalValue>(Object))
      return mayHoldBlocks(Object);
    if (Form == CheckForm::Call && isRegister(Object))
      return false;
    if (const auto *Parameter = dyn_cast<Argument>(Object))
      return !Parameter->hasByValAttr() && !isOutsideBlocks(*Parameter);
    return !isVirtualTable(Object);
  });
}

const MDNode *fieldOf(const Instruction &Access) {
  const MDNode *Tag = Access.getMetadata(LLVMContext::MD_tbaa);
  return Tag && Tag->getOperand(0) != Tag->getOperand(1) ? Tag : nullptr;
}

/// Whether the source names an atomic or a member of a struct.
static bool hasStrictType(const MemoryAccess &Made) {
  return Made.At->isAtomic() || fieldOf(*Made.At);
}

/// Whether a hook reads from the object too, which shows that this is harmless.
static bool isInCountedObject(const Value *Address) {
  return any_of(Address->stripInBoundsConstantOffsets()->users(),
                [](const User *By) {
                  const auto *Call = dyn_cast<CallBase>(By);
                  return Call && Call->hasFnAttr(ReadsCount);
                });
}

void AccessFinder::add(AccessList &List, MemoryAccess Made, Align Claimed) {
  if (!mayBeInBlock(Made.Address))
    return;
  if (Made.Type && !Made.Type->isScalableTy() &&
      !Made.Address->getType()->isVectorTy())
    Made.Size = Layout.getTypeStoreSize(Made.Type);
  if (auto *Constant = dyn_cast_or_null<ConstantInt>(Made.Length))
    Made.Size = Constant->getValue().isIntN(32) ? Constant->getZExtValue() : 0;
  if (Made.Length
          ? Made.Length == Constant::getNullValue(Made.Length->getType())
          : Layout.getTypeStoreSize(Made.Type).isZero())
    return;

  if (Made.Size) {
    Made.Start = Places.placeOf(Made.Address);
    // A pool may align its blocks to no more than a word.
    Claimed = std::min(
        {Claimed, Align(bit_floor(Made.Size)), Align(Layout.getPointerSize())});
    // The IR only repeats what a type claims, and programs cast odd addresses.
    if (!Made.At->getFunction()->hasOptNone() &&
        (hasStrictType(Made) || !Places.mayBeMisaligned(Made.Address, Claimed)))
      Made.AlignedBytes = Claimed.value();
  }
  Made.CanProbe = Form != CheckForm::Call && Made.Size && !Made.Mask &&
                  Made.Size <= WidestProbed &&
                  (Made.At->isAtomic() ? isInCountedObject(Made.Address)
                                       : !Made.At->isVolatile());
  List.push_back(Made);
}

bool isInlineComparison(const CallBase &Call) {
  const Function *Callee = Call.getCalledFunction();
  if (!Callee || !Callee->isDeclaration() || Call.arg_size() != 3 ||
      (Callee->getName() != "memcmp" && Callee->getName() != "bcmp") ||
      !Call.getArgOperand(0)->getType()->isPointerTy() ||
      !Call.getArgOperand(1)->getType()->isPointerTy())
    return false;
  const auto *Length = dyn_cast<ConstantInt>(Call.getArgOperand(2));
  return Length && Length->getValue().ule(2 * MinPadBytes);
}

AccessList AccessFinder::accessesOf(Instruction &I) {
  AccessList List;
  if (!I.mayReadOrWriteMemory() || I.hasMetadata(LLVMContext::MD_nosanitize))
    return List;
  auto AddValue = [&](Value *Address, Type *Moved, bool IsWrite, Align Claimed,
                      Value *Mask = nullptr) {
    add(List,
        {.At = &I,
         .Address = Address,
         .Type = Moved,
         .Mask = Mask,
         .IsWrite = IsWrite},
        Claimed);
  };
  auto AddRange = [&](Value *Address, Value *Length, bool IsWrite,
                      MaybeAlign Claimed) {
    add(List,
        {.At = &I, .Address = Address, .Length = Length, .IsWrite = IsWrite},
        Claimed.valueOrOne());
  };

  if (isa<LoadInst, StoreInst>(I)) {
    AddValue(getLoadStorePointerOperand(&I), getLoadStoreType(&I),
             isa<StoreInst>(I), getLoadStoreAlignment(&I));
  } else if (isa<AtomicRMWInst, AtomicCmpXchgInst>(I)) {
    AddValue(I.getOperand(0), I.getOperand(1)->getType(), true, Align());
  } else if (auto *Range = dyn_cast<MemIntrinsic>(&I)) {
    if (auto *Copy = dyn_cast<MemTransferInst>(Range))
      AddRange(Copy->getRawSource(), Copy->getLength(), false,
               Copy->getSourceAlign());
    AddRange(Range->getRawDest(), Range->getLength(), true,
             Range->getDestAlign());
  } else if (auto *Call = dyn_cast<CallBase>(&I)) {
    unsigned Count = Call->arg_size();
    switch (Call->getIntrinsicID()) {
    case Intrinsic::masked_load:
    case Intrinsic::masked_gather:
    case Intrinsic::masked_expandload:
      AddValue(I.getOperand(0), I.getType(), false, Align(),
               I.getOperand(Count - 2));
      break;
    case Intrinsic::masked_store:
    case Intrinsic::masked_scatter:
    case Intrinsic::masked_compressstore:
      AddValue(I.getOperand(1), I.getOperand(0)->getType(), true, Align(),
               I.getOperand(Count - 1));
      break;
    default:
      for (unsigned Index = 0; Index < Count; ++Index)
        if (Call->isByValArgument(Index))
          AddValue(I.getOperand(Index), Call->getParamByValType(Index), false,
                   Align());
        else if (Index < 2 && isInlineComparison(*Call))
          AddRange(I.getOperand(Index), I.getOperand(2), false, Align());
    }
  }
  return List;
}

bool mayFree(const Instruction &I) {
  const auto *Call = dyn_cast<CallBase>(&I);
  if (!Call)
    return I.isAtomic() ||
           (I.isVolatile() && I.mayReadFromMemory() && !isa<StoreInst>(I) &&
            !isa<AllocaInst>(
                getUnderlyingObject(getLoadStorePointerOperand(&I))));
  if (const auto *Assembly = dyn_cast<InlineAsm>(Call->getCalledOperand()))
    return StringRef(Assembly->getConstraintString()).contains("~{memory}");
  if (Call->onlyReadsMemory() || isa<MemIntrinsic>(Call) ||
      Call->getIntrinsicID() == Intrinsic::prefetch || sizeAllocatedBy(*Call) ||
      Call->hasFnAttr(ReadsCount) ||
      (isa<CallInst>(Call) && Call->hasFnAttr(NeverFrees)))
    return false;
  return !Call->hasFnAttr(Attribute::NoFree) ||
         (!Call->hasFnAttr(Attribute::NoSync) &&
          !Call->onlyAccessesArgMemory());
}

void leaveUnchecked(Instruction &I) {
  I.setMetadata(LLVMContext::MD_nosanitize, MDNode::get(I.getContext(), {}));
}

} // namespace deadbyte
