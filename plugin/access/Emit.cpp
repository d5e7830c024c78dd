#include "plugin/access/Emit.h"
#include "abi/Abi.h"
#include "compat/LLVM.h"
#include "plugin/access/Magnitudes.h"
#include "plugin/support/Calls.h"
#include "plugin/support/Runtime.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace deadbyte {

static Module &moduleOf(IRBuilderBase &Builder) {
  return *Builder.GetInsertBlock()->getModule();
}

static IntegerType *sizeType(IRBuilderBase &Builder) {
  return wordOf(moduleOf(Builder));
}

static CallInst *callRuntime(IRBuilderBase &Builder, const Twine &Name,
                             Type *Result, ArrayRef<Value *> Arguments,
                             bool KeepsRegisters = true) {
  CallInst *Call = callEntry(Builder, Name, Result, Arguments);
  auto &Declared = *cast<Function>(Call->getCalledOperand());
  Declared.setDoesNotThrow();
  if (KeepsRegisters && sizeType(Builder)->getBitWidth() == 64) {
    Declared.setCallingConv(CallingConv::PreserveAll);
    Call->setCallingConv(CallingConv::PreserveAll);
  }
  Call->addFnAttr(Attribute::NoMerge);
  return Call;
}

Value *emitIsValid(IRBuilderBase &Builder, Value *Begin, Value *Size) {
  CallInst *Call =
      callRuntime(Builder, "is_valid", Builder.getInt1Ty(), {Begin, Size});
  Call->addFnAttr(Attribute::get(Builder.getContext(), NeverFrees));
  return Call;
}

CallInst *asIsValid(Instruction &I) {
  return entryCalledBy(I) == "is_valid" ? cast<CallInst>(&I) : nullptr;
}

std::pair<Value *, Value *> emitExtent(IRBuilderBase &Builder, Value *Pointer) {
  Type *Word = sizeType(Builder);
  Value *Both =
      callRuntime(Builder, "extent", StructType::get(Word, Word), Pointer);
  return {Builder.CreateExtractValue(Both, 0),
          Builder.CreateExtractValue(Both, 1)};
}

/// An access that the optimiser has moved or merged has lost its line. That of
/// what uses it, or of what follows it, is the best guess.
static DebugLoc locationOf(const Instruction &I) {
  auto HasLine = [](const Instruction &Other) {
    return Other.getDebugLoc() && Other.getDebugLoc().getLine();
  };
  if (HasLine(I))
    return I.getDebugLoc();
  for (const User *By : I.users())
    if (HasLine(*cast<Instruction>(By)))
      return cast<Instruction>(By)->getDebugLoc();
  for (const Value *Operand : I.operands())
    if (const auto *From = dyn_cast<Instruction>(Operand);
        From && From->getParent() == I.getParent() && HasLine(*From))
      return From->getDebugLoc();
  for (const Instruction *Next = &I; Next; Next = Next->getNextNode())
    if (HasLine(*Next))
      return Next->getDebugLoc();
  return startOf(*I.getFunction());
}

/// The address with that offset from the access's Place::Base.
static Value *beside(IRBuilderBase &Builder, const MemoryAccess &Made,
                     int64_t Offset) {
  Offset -= Made.Start.Offset;
  return Offset ? Builder.CreatePtrAdd(
                      Made.Address,
                      ConstantInt::getSigned(sizeType(Builder), Offset))
                : Made.Address;
}

static CallInst *askAbout(IRBuilderBase &Builder, Value *Address, Value *Size,
                          bool IsWrite) {
  StringRef Name = IsWrite ? "store" : "load";
  auto *Constant = dyn_cast<ConstantInt>(Size);
  uint64_t Bytes = Constant ? Constant->getZExtValue() : 0;
  if (isPowerOf2_64(Bytes) && Bytes <= 16)
    return callRuntime(Builder, Name + Twine(Bytes), Builder.getVoidTy(),
                       Address);
  return callRuntime(
      Builder, Name, Builder.getVoidTy(),
      {Address, Builder.CreateZExtOrTrunc(Size, sizeType(Builder))});
}

static Value *sizeOf(IRBuilderBase &Builder, Type *Moved) {
  return Builder.CreateTypeSize(
      sizeType(Builder),
      moduleOf(Builder).getDataLayout().getTypeStoreSize(Moved));
}

static CallInst *askAbout(IRBuilderBase &Builder, Value *Address,
                          const MemoryAccess &Made) {
  return askAbout(Builder, Address,
                  Made.Length ? Made.Length : sizeOf(Builder, Made.Type),
                  Made.IsWrite);
}

static MDNode *rarely(LLVMContext &Context) {
  return MDBuilder(Context).createUnlikelyBranchWeights();
}

/// A lane that is masked off is asked about with a size of 0.
static void checkLanes(IRBuilderBase &Builder, const MemoryAccess &Made) {
  auto *Vector = cast<VectorType>(Made.Type);
  Type *Element = Vector->getElementType();
  Intrinsic::ID Which = cast<CallBase>(Made.At)->getIntrinsicID();
  if (Which == Intrinsic::masked_expandload ||
      Which == Intrinsic::masked_compressstore) {
    Value *Active = Builder.CreateAddReduce(Builder.CreateZExt(
        Made.Mask, VectorType::get(sizeType(Builder), Vector)));
    askAbout(Builder, Made.Address,
             Builder.CreateMul(Active, sizeOf(Builder, Element)), Made.IsWrite);
    return;
  }
  DebugLoc Where = Builder.getCurrentDebugLocation();
  bool IsScattered = Made.Address->getType()->isVectorTy();
  Instruction *Before = Made.At;
  if (!IsScattered)
    Before = SplitBlockAndInsertIfThen(
        Builder.CreateNot(
            emitIsValid(Builder, Made.Address, sizeOf(Builder, Vector))),
        Before, false, rarely(Builder.getContext()));
  Builder.SetInsertPoint(Before);
  Value *Lanes =
      Builder.CreateElementCount(sizeType(Builder), Vector->getElementCount());
  auto [Body, Lane] =
      SplitBlockAndInsertSimpleForLoop(Lanes, DEADBYTE_POSITION_OF(Before));
  Builder.SetInsertPoint(Body);
  Builder.SetCurrentDebugLocation(Where);
  askAbout(Builder,
           IsScattered ? Builder.CreateExtractElement(Made.Address, Lane)
                       : Builder.CreateGEP(Element, Made.Address, Lane),
           Builder.CreateSelect(Builder.CreateExtractElement(Made.Mask, Lane),
                                sizeOf(Builder, Element),
                                ConstantInt::get(sizeType(Builder), 0)),
           Made.IsWrite);
}

/// Whether the intrinsic would have become a library call anyway.
static bool isBulkOperation(const MemoryAccess &Made) {
  auto *Range = dyn_cast<MemIntrinsic>(Made.At);
  if (!Range || Range->isVolatile() ||
      (Made.Size && Made.Size <= 2 * WidestProbed) ||
      any_of(Range->args(), [](const Value *Argument) {
        return Argument->getType()->isPointerTy() &&
               Argument->getType()->getPointerAddressSpace();
      }))
    return false;
  return is_contained(
      {Intrinsic::memcpy, Intrinsic::memmove, Intrinsic::memset},
      Range->getIntrinsicID());
}

static void callCheckedForm(IRBuilderBase &Builder, MemIntrinsic &Range) {
  Value *Source = Range.getArgOperand(1);
  if (isa<MemSetInst>(Range))
    Source = Builder.CreateZExt(Source, Builder.getInt32Ty());
  callRuntime(Builder,
              isa<MemSetInst>(Range)   ? "memset"
              : isa<MemCpyInst>(Range) ? "memcpy"
                                       : "memmove",
              Builder.getVoidTy(),
              {Range.getRawDest(), Source,
               Builder.CreateZExtOrTrunc(Range.getLength(), sizeType(Builder))},
              false);
}

static Value *loadByte(IRBuilderBase &Builder, Value *Address) {
  LoadInst *Byte = Builder.CreateLoad(Builder.getInt8Ty(), Address);
  leaveUnchecked(*Byte);
  return Byte;
}

/// Link-time optimisation may come to think that the byte is undefined.
static Value *isPoison(IRBuilderBase &Builder, Value *Byte, bool PadOnly) {
  if (!PadOnly)
    Byte = Builder.CreateOr(Byte, PoisonBit);
  return Builder.CreateFreeze(
      Builder.CreateICmpEQ(Byte, Builder.getInt8(PadByte)));
}

static Value *holdsPoison(IRBuilderBase &Builder, LoadInst &Load,
                          bool PadOnly) {
  // What these promise of the value does not hold of poison.
  for (unsigned Promise :
       {LLVMContext::MD_range, LLVMContext::MD_noundef, LLVMContext::MD_nonnull,
        LLVMContext::MD_align, LLVMContext::MD_dereferenceable,
        LLVMContext::MD_dereferenceable_or_null})
    Load.setMetadata(Promise, nullptr);
  if (Load.getType()->isPointerTy())
    return Builder.CreateFreeze(
        Builder.CreateIsNeg(Builder.CreatePtrToInt(&Load, sizeType(Builder))));
  unsigned Bits = alignTo(Load.getType()->getIntegerBitWidth(), 8);
  Value *Last = Bits == 8 ? &Load : Builder.CreateLShr(&Load, Bits - 8);
  return isPoison(Builder, Builder.CreateZExtOrTrunc(Last, Builder.getInt8Ty()),
                  PadOnly);
}

bool hasRoughTest(const PlannedCheck &Check, const Probe &Byte) {
  const MemoryAccess &First = Check.Members.front();
  if (Check.ProbesResult)
    return isSeldomHigh(*First.At) && First.Type->isIntegerTy(8 * First.Size) &&
           !(Byte.PadOnly && First.Size == 1);
  return !Byte.PadOnly && any_of(Check.Members, [&](const MemoryAccess &Made) {
    return Made.end() == Byte.Offset + 1 && isSeldomHigh(*Made.At);
  });
}

/// True of every number whose top byte is poison. Small negative ones pass,
/// unless they are bytes.
static Value *isHigh(IRBuilderBase &Builder, Value *Number) {
  Type *Width = Number->getType();
  if (Width->isIntegerTy(8))
    return Builder.CreateFreeze(
        Builder.CreateICmpUGE(Number, Builder.getInt8(DeadByte)));
  unsigned Shift = std::min(Width->getIntegerBitWidth(), 32U) - 8;
  int64_t Least = (PadByte + 1 - 256) * (int64_t{1} << Shift);
  return Builder.CreateFreeze(
      Builder.CreateICmpSLT(Number, ConstantInt::getSigned(Width, Least)));
}

/// Puts the exact test on the way from a rough one to the runtime.
static void confirm(IRBuilderBase &Builder, BranchInst &Rough,
                    function_ref<Value *()> IsExactHit) {
  LLVMContext &Context = Rough.getContext();
  IRBuilderBase::InsertPointGuard Back(Builder);
  Builder.SetInsertPoint(BasicBlock::Create(
      Context, "high", Rough.getFunction(), Rough.getSuccessor(0)));
  Builder.CreateCondBr(IsExactHit(), Rough.getSuccessor(0),
                       Rough.getSuccessor(1), rarely(Context));
  Rough.setSuccessor(0, Builder.GetInsertBlock());
}

static Value *isInFilter(IRBuilderBase &Builder, Value *Address) {
  Value *Filter =
      runtimeVariable(moduleOf(Builder), "filter",
                      ArrayType::get(Builder.getInt8Ty(), FilterSize));
  Value *Granule = Builder.CreateLShr(
      Builder.CreatePtrToInt(Address, sizeType(Builder)), FilterShift);
  return Builder.CreateIsNotNull(loadByte(
      Builder, Builder.CreatePtrAdd(
                   Filter, Builder.CreateAnd(Granule, FilterSize - 1))));
}

/// A LastHit holds a block's start, and then this: the number of offsets in the
/// block at which the check's bytes fit.
static Value *roomIn(IRBuilderBase &Builder, Value *LastHit) {
  return Builder.CreateConstGEP1_32(sizeType(Builder), LastHit, 1);
}

Value *emitLastHit(BasicBlock &Preheader) {
  IRBuilder<> Builder(&Preheader.getParent()->front().front());
  IntegerType *Word = sizeType(Builder);
  Value *LastHit = Builder.CreateAlloca(ArrayType::get(Word, 2));
  Builder.SetInsertPoint(Preheader.getTerminator());
  Builder.CreateStore(ConstantInt::get(Word, 0), roomIn(Builder, LastHit));
  return LastHit;
}

static void skipIfInLastHit(IRBuilderBase &Builder, const PlannedCheck &Check,
                            BasicBlock *Rest) {
  Type *Word = sizeType(Builder);
  Value *Lowest = beside(Builder, Check.Members.front(), Check.bounds().first);
  Value *Offset = Builder.CreateSub(
      Builder.CreatePtrToInt(Lowest, Word),
      Builder.CreateFreeze(Builder.CreateLoad(Word, Check.LastHit)));
  Value *Room = Builder.CreateLoad(Word, roomIn(Builder, Check.LastHit));
  auto *Ask = BasicBlock::Create(Rest->getContext(), "", Rest->getParent());
  Builder.CreateCondBr(Builder.CreateICmpULT(Offset, Room), Rest, Ask);
  Builder.SetInsertPoint(Ask);
}

static void setLastHit(IRBuilderBase &Builder, const PlannedCheck &Check) {
  auto [Low, High] = Check.bounds();
  auto [Begin, Size] = emitExtent(Builder, Check.Members.front().Address);
  Builder.CreateStore(Begin, Check.LastHit);
  Builder.CreateStore(Builder.CreateBinaryIntrinsic(
                          Intrinsic::usub_sat, Size,
                          ConstantInt::get(Size->getType(), High - Low - 1)),
                      roomIn(Builder, Check.LastHit));
}

static void emitProbes(IRBuilderBase &Builder, const PlannedCheck &Check,
                       CheckForm Form) {
  const MemoryAccess &First = Check.Members.front();
  LLVMContext &Context = Builder.getContext();
  BasicBlock *Head = Check.Before->getParent();
  Function *F = Head->getParent();
  DebugLoc Where = locationOf(*First.At);
  BasicBlock *Rest = Head->splitBasicBlock(
      Check.ProbesResult ? Check.Before->getNextNode() : Check.Before);

  auto *Suspect = BasicBlock::Create(Context, "suspect", F);
  Builder.SetInsertPoint(Suspect);
  Builder.SetCurrentDebugLocation(Where);
  if (Check.LastHit)
    skipIfInLastHit(Builder, Check, Rest);
  for (const MemoryAccess &Member : Check.Members) {
    Builder.SetCurrentDebugLocation(locationOf(*Member.At));
    askAbout(Builder, beside(Builder, First, Member.Start.Offset), Member)
        ->addFnAttr(Attribute::Cold);
  }
  if (Check.LastHit)
    setLastHit(Builder, Check);
  Builder.CreateBr(Rest);

  // Each test gets a branch of its own, which fuses with the comparison.
  Head->getTerminator()->eraseFromParent();
  Builder.SetInsertPoint(Head);
  Builder.SetCurrentDebugLocation(Where);
  size_t Left = Check.Probes.size() * (Form == CheckForm::Poison ? 1 : 2);
  auto BranchOn = [&](Value *Hit) {
    BasicBlock *Next = --Left ? BasicBlock::Create(Context, "", F, Rest) : Rest;
    BranchInst *Branch =
        Builder.CreateCondBr(Hit, Suspect, Next, rarely(Context));
    Builder.SetInsertPoint(Next);
    return Branch;
  };
  for (const Probe &Byte : Check.Probes) {
    auto Address = [&] { return beside(Builder, First, Byte.Offset); };
    auto IsExactHit = [&] {
      return Check.ProbesResult
                 ? holdsPoison(Builder, *cast<LoadInst>(First.At), Byte.PadOnly)
                 : isPoison(Builder, loadByte(Builder, Address()),
                            Byte.PadOnly);
    };
    if (hasRoughTest(Check, Byte))
      confirm(Builder,
              *BranchOn(isHigh(Builder, Check.ProbesResult
                                            ? First.At
                                            : loadByte(Builder, Address()))),
              IsExactHit);
    else
      BranchOn(IsExactHit());
    if (Form != CheckForm::Poison)
      BranchOn(isInFilter(Builder, Address()));
  }
}

void emitChecks(ArrayRef<PlannedCheck> Checks, CheckForm Form) {
  SmallPtrSet<Instruction *, 8> Replaced;
  // Going backwards, each split moves only the instructions since the last. The
  // two checks of a copy still have to come out in their order.
  for (size_t End = Checks.size(), Begin = End; End; End = Begin) {
    while (Begin && Checks[Begin - 1].Before == Checks[End - 1].Before)
      --Begin;
    for (const PlannedCheck &Check : Checks.slice(Begin, End - Begin)) {
      const MemoryAccess &First = Check.Members.front();
      IRBuilder<> Builder(Check.Before);
      Builder.SetCurrentDebugLocation(locationOf(*First.At));
      if (!Check.Probes.empty())
        emitProbes(Builder, Check, Form);
      else if (First.Mask)
        checkLanes(Builder, First);
      else if (!isBulkOperation(First))
        askAbout(Builder, First.Address, First);
      else if (Replaced.insert(First.At).second)
        callCheckedForm(Builder, *cast<MemIntrinsic>(First.At));
    }
  }
  for (Instruction *Old : Replaced)
    Old->eraseFromParent();
}

} // namespace deadbyte
