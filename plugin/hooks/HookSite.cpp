#include "plugin/hooks/HookSite.h"
#include "plugin/access/Accesses.h"
#include "plugin/support/Calls.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace deadbyte {

Value *asPointer(IRBuilderBase &Builder, Value *Address) {
  return Address->getType()->isPointerTy()
             ? Address
             : Builder.CreateIntToPtr(Address, Builder.getPtrTy());
}

static Value *asNumber(IRBuilderBase &Builder, Value *Number, bool IsSigned) {
  return Number->getType()->isPointerTy()
             ? Builder.CreatePtrToInt(Number, Builder.getInt64Ty())
             : Builder.CreateIntCast(Number, Builder.getInt64Ty(), IsSigned);
}

template <typename Access> static Access *unchecked(Access *Made) {
  leaveUnchecked(*Made);
  return Made;
}

/// What a load through a null pointer reads instead.
static Constant *zeros(Module &M) {
  constexpr StringLiteral Name = "deadbyte.zeros";
  Type *Widest = Type::getInt64Ty(M.getContext());
  if (GlobalVariable *Known = M.getNamedGlobal(Name))
    return Known;
  return new GlobalVariable(M, Widest, /*isConstant=*/true,
                            GlobalValue::PrivateLinkage,
                            Constant::getNullValue(Widest), Name);
}

static Value *bitsOf(IRBuilderBase &Builder, Value *Unit,
                     const CountField &Field) {
  unsigned Spare = Field.Bytes * 8 - Field.BitWidth;
  Value *Top = Builder.CreateShl(
      Unit, Spare - std::min<unsigned>(Spare, Field.BitOffset));
  return Field.IsSigned ? Builder.CreateAShr(Top, Spare)
                        : Builder.CreateLShr(Top, Spare);
}

Value *follow(IRBuilderBase &Builder, Value *Address, ArrayRef<Step> Steps) {
  for (const Step &Next : Steps) {
    Address = asPointer(Builder, Address);
    const CountField &Field = Next.Field;
    Value *IfNull =
        Field.Bytes ? zeros(*Builder.GetInsertBlock()->getModule()) : Address;
    Value *IsNull = Builder.CreateIsNull(Address);
    Address = Builder.CreateSelect(
        IsNull, IfNull,
        Builder.CreatePtrAdd(Address, Builder.getInt64(Field.Offset)));
    if (!Field.Bytes)
      continue;
    Type *Loaded = Builder.getIntNTy(Field.Bytes * 8);
    // An out-parameter that was never set must not make the hooks undefined.
    Address = Builder.CreateFreeze(unchecked(Builder.CreateAlignedLoad(
        Next.IsPointer ? Builder.getPtrTy() : Loaded, Address, Align(1))));
    if (Field.BitWidth)
      Address = bitsOf(Builder, Address, Field);
  }
  return Address;
}

void HookSite::atEntry(IRBuilderBase &Builder) const {
  BasicBlock &Entry = F->getEntryBlock();
  Builder.SetInsertPoint(&Entry, Entry.getFirstNonPHIOrDbgOrAlloca());
  Builder.SetCurrentDebugLocation(startOf(*F));
}

ReturnInst *HookSite::onlyReturn() const {
  for (BasicBlock &Block : *F)
    if (auto *Return = dyn_cast_or_null<ReturnInst>(
            Block.empty() ? nullptr : &Block.back()))
      return Return;
  return nullptr;
}

bool HookSite::atExit(IRBuilderBase &Builder) const {
  ReturnInst *Return = onlyReturn();
  if (!Return)
    return false;
  Builder.SetInsertPoint(Return);
  if (!Return->getDebugLoc())
    Builder.SetCurrentDebugLocation(startOf(*F));
  return true;
}

static bool mentionsResult(const BoundOperand &Terms) {
  return any_of(Terms, [](const BoundTerm &Each) {
    return Each.Root == BoundTerm::Result;
  });
}

bool HookSite::needsResult(Key Which) const {
  return has(Which) && mentionsResult(Rule->Operands.at(Which));
}

bool HookSite::conditionNeedsResult() const {
  return Rule->If && mentionsResult(Rule->If->Left);
}

MutableArrayRef<Argument> HookSite::argumentsOf(unsigned Index) const {
  const ParameterShape &Shape = Bound->Parameters[Index];
  const ParameterShape &Last = Bound->Parameters.back();
  bool TakesTable = Bound->HasVirtualBases &&
                    F->arg_size() > Last.FirstArgument + Last.Arguments;
  unsigned First = Shape.FirstArgument + (TakesTable && Index > 0);
  // Without a prototype, a call may pass fewer.
  if (First + Shape.Arguments > F->arg_size())
    return {};
  return {F->arg_begin() + First, Shape.Arguments};
}

Argument *HookSite::argumentOf(const BoundTerm &Term) const {
  if (Term.Root != BoundTerm::Parameter || !Term.Steps.empty() ||
      Bound->Parameters[Term.Number].Passing != ParameterShape::Scalar)
    return nullptr;
  MutableArrayRef<Argument> Arguments = argumentsOf(Term.Number);
  return Arguments.size() == 1 ? Arguments.data() : nullptr;
}

/// Puts an aggregate together again, and returns its address.
static Value *assemble(IRBuilderBase &Builder, const ParameterShape &Shape,
                       ArrayRef<Value *> Pieces) {
  Function &F = *Builder.GetInsertBlock()->getParent();
  auto *Together = StructType::get(
      F.getContext(),
      to_vector(map_range(Pieces, std::mem_fn(&Value::getType))));
  const StructLayout *Layout = F.getDataLayout().getStructLayout(Together);
  uint64_t Bytes =
      std::max<uint64_t>(Shape.Bytes, Shape.Offset + Layout->getSizeInBytes());
  IRBuilder<> Top(&F.front(), F.front().getFirstNonPHIOrDbgOrAlloca());
  Value *Copy = Top.CreateAlloca(ArrayType::get(Top.getInt8Ty(), Bytes));
  for (auto [Index, Piece] : enumerate(Pieces))
    unchecked(Builder.CreateAlignedStore(
        Piece,
        Builder.CreatePtrAdd(
            Copy,
            Builder.getInt64(Shape.Offset + Layout->getElementOffset(Index))),
        Align(1)));
  return Copy;
}

Value *HookSite::global(IRBuilderBase &Builder, const BoundTerm &Term) const {
  Module &M = *F->getParent();
  GlobalValue *Variable = M.getNamedValue(Term.Symbol);
  // Clang leaves out one that nothing uses, so it cannot matter either.
  if (!Variable && !Term.IsExternal)
    return ConstantPointerNull::get(Builder.getPtrTy());
  if (!Variable) {
    Variable =
        new GlobalVariable(M, Builder.getInt8Ty(), false,
                           GlobalValue::ExternalLinkage, nullptr, Term.Symbol);
    Variable->setThreadLocal(Term.IsThreadLocal);
  }
  if (Variable->isThreadLocal())
    return Builder.CreateThreadLocalAddress(Variable);
  return Variable;
}

Value *HookSite::root(IRBuilderBase &Builder, const BoundTerm &Term) const {
  if (Term.Root == BoundTerm::Integer)
    return Builder.getInt64(Term.Number);
  if (Term.Root == BoundTerm::Global)
    return global(Builder, Term);

  bool IsResult = Term.Root == BoundTerm::Result;
  const ParameterShape &Shape =
      IsResult ? Bound->Result : Bound->Parameters[Term.Number];
  SmallVector<Value *> Pieces;
  if (!IsResult)
    append_range(Pieces, make_pointer_range(argumentsOf(Term.Number)));
  else if (Shape.Passing == ParameterShape::ByAddress)
    Pieces.push_back(F->getArg(0));
  else if (ReturnInst *Return = onlyReturn())
    append_range(Pieces, Return->operand_values());

  if (Shape.Passing == ParameterShape::Pieces)
    return assemble(Builder, Shape, Pieces);
  if (Pieces.empty() || !Pieces[0]->getType()->isIntOrPtrTy())
    return Builder.getInt64(0);
  return Pieces[0];
}

Value *HookSite::evaluate(IRBuilderBase &Builder,
                          const BoundOperand &Operand) const {
  Value *Product = nullptr;
  for (const BoundTerm &Term : Operand) {
    Value *Factor = follow(Builder, root(Builder, Term), Term.Steps);
    if (Operand.size() == 1 && Factor->getType()->isPointerTy())
      return Factor;
    Factor = asNumber(Builder, Factor, Term.IsSigned);
    if (!Product) {
      Product = Factor;
      continue;
    }
    // A size that wrapped round would pass for a small one.
    Value *Checked = Builder.CreateBinaryIntrinsic(
        Intrinsic::umul_with_overflow, Product, Factor);
    Product = Builder.CreateSelect(Builder.CreateExtractValue(Checked, 1),
                                   Builder.getInt64(UINT64_MAX),
                                   Builder.CreateExtractValue(Checked, 0));
  }
  return Product;
}

Value *HookSite::evaluate(IRBuilderBase &Builder, Key Which) const {
  return evaluate(Builder, Rule->Operands.at(Which));
}

Value *HookSite::condition(IRBuilderBase &Builder) const {
  if (!Rule->If)
    return Builder.getTrue();
  // In the order of Comparison.
  static constexpr CmpInst::Predicate Unsigned[] = {
      CmpInst::ICMP_EQ,  CmpInst::ICMP_NE,  CmpInst::ICMP_ULT,
      CmpInst::ICMP_ULE, CmpInst::ICMP_UGT, CmpInst::ICMP_UGE};
  const BoundCondition &Test = *Rule->If;
  const BoundTerm &First = Test.Left.front();
  CmpInst::Predicate Compare = Unsigned[static_cast<unsigned>(Test.Compare)];
  Value *Left = Test.Left.size() == 1
                    ? follow(Builder, root(Builder, First), First.Steps)
                    : evaluate(Builder, Test.Left);
  // As in C, -1 beside an unsigned int stands for its largest value.
  unsigned Bits = F->getDataLayout().getTypeSizeInBits(Left->getType());
  uint64_t Right = Test.Right;
  if (First.IsSigned)
    Compare = ICmpInst::getSignedPredicate(Compare);
  else if (Test.Right < 0)
    Right &= maxUIntN(Bits);
  return Builder.CreateICmp(Compare, asNumber(Builder, Left, First.IsSigned),
                            Builder.getInt64(Right));
}

} // namespace deadbyte
