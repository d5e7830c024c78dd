#include "plugin/access/LibcCalls.h"
#include "plugin/support/Calls.h"
#include "plugin/support/Runtime.h"
#include "plugin/support/Target.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace deadbyte {
namespace {

struct Row {
  /// The result and then the parameters, as the table spells them.
  StringRef Types;
  bool IsBasic = false;
  bool IsVariadic = false;
  bool ChecksAfterwards = false;
};

} // namespace

static const StringMap<Row> &rows() {
#define DEADBYTE_SPELL(...) #__VA_ARGS__
#define DEADBYTE_TYPES(Result, Types) #Result ", " DEADBYTE_SPELL Types
  static const StringMap<Row> Rows = {
#define DEADBYTE_BASIC(Name, Result, Types, ...)                               \
  {#Name, {DEADBYTE_TYPES(Result, Types), true}},
#define DEADBYTE_COMMON(Name, Result, Types, ...)                              \
  {#Name, {DEADBYTE_TYPES(Result, Types)}},
#define DEADBYTE_SYSTEM DEADBYTE_COMMON
#define DEADBYTE_VARIADIC(Name, Result, Types, Before, After)                  \
  {#Name, {DEADBYTE_TYPES(Result, Types), false, true, sizeof(#After) > 1}},
#define DEADBYTE_FORMAT(Name, NameWithList, Types, Before, After)              \
  DEADBYTE_VARIADIC(Name, Int, Types, Before, After){                          \
      #NameWithList, {DEADBYTE_TYPES(Int, Types) ", List"}},
#define DEADBYTE_SYSTEM_FORMAT DEADBYTE_FORMAT
#include "abi/LibcCalls.def"
  };
  return Rows;
}

static bool isSpelledAs(const Type &Actual, StringRef Name,
                        const DataLayout &Layout) {
  if (Name == "Int")
    return Actual.isIntegerTy(32);
  if (Name == "Long" || Name == "Size")
    return Actual.isIntegerTy(Layout.getPointerSizeInBits());
  if (Name == "void")
    return Actual.isVoidTy();
  if (Name == "float")
    return Actual.isFloatTy();
  if (Name == "double")
    return Actual.isDoubleTy();
  if (Name == "long double")
    return Actual.isX86_FP80Ty() || Actual.isFP128Ty();
  return Actual.isPointerTy() && Actual.getPointerAddressSpace() == 0;
}

/// A program may have a function of its own by the same name.
static bool matches(const CallBase &Call, const Row &Wanted) {
  SmallVector<StringRef, 8> Names;
  Wanted.Types.split(Names, ", ");
  const FunctionType &Type = *Call.getFunctionType();
  return Type.isVarArg() == Wanted.IsVariadic &&
         equal(Type.subtypes(), Names, [&](llvm::Type *Each, StringRef Name) {
           return isSpelledAs(*Each, Name, Call.getDataLayout());
         });
}

/// Makes a call of an entry point that is like Model, but has Extra after the
/// fixed arguments.
static CallBase *callWith(CallBase &Model, Value *Extra, const Twine &Name,
                          Type *Result, bool MayThrow) {
  FunctionType &Old = *Model.getFunctionType();
  SmallVector<Type *, 8> Types(Old.params());
  Types.push_back(Extra->getType());
  SmallVector<Value *, 8> Arguments(Model.args());
  Arguments.insert(Arguments.begin() + Old.getNumParams(), Extra);
  // Those of variable arguments say how they are passed.
  SmallVector<AttributeSet, 8> Attributes(Types.size());
  for (unsigned I = Old.getNumParams(); I < Model.arg_size(); ++I)
    Attributes.push_back(Model.getAttributes().getParamAttrs(I));

  CallBase *Made =
      createLike(Model,
                 declareEntry(*Model.getModule(), Name,
                              FunctionType::get(Result, Types, Old.isVarArg())),
                 Arguments, MayThrow);
  Made->setAttributes(
      AttributeList::get(Model.getContext(), {}, {}, Attributes));
  Made->addFnAttr(Attribute::NoMerge);
  if (!MayThrow)
    Made->setDoesNotThrow();
  if (Model.hasFnAttr(Attribute::NoFree))
    Made->addFnAttr(Attribute::NoFree);
  return Made;
}

static void replaceCall(CallBase &Call, Function &Named) {
  CallBase *Made =
      callWith(Call, &Named, "libc_" + Named.getName(), Call.getType(),
               isa<InvokeInst>(Call) || !Call.doesNotThrow());
  ReplaceInstWithInst(&Call, Made);
}

static void surroundCall(CallBase &Call, Function &Named, const Row &Found) {
  CallBase *Before = callWith(Call, &Named, "before_" + Named.getName(),
                              Named.getType(), false);
  Before->insertBefore(Call.getIterator());
  // The call is about to lose sight of its callee's attributes.
  if (Call.doesNotThrow())
    Call.setDoesNotThrow();
  Call.setCalledOperand(Before);
  if (!Found.ChecksAfterwards)
    return;
  BasicBlock::iterator Next = std::next(Call.getIterator());
  if (auto *Invoke = dyn_cast<InvokeInst>(&Call)) {
    SplitCriticalEdge(Invoke, 0);
    Next = Invoke->getNormalDest()->getFirstInsertionPt();
  }
  callWith(Call, &Call, "after_" + Named.getName(),
           Type::getVoidTy(Call.getContext()), false)
      ->insertBefore(Next);
}

bool checkLibcCall(CallBase &Call) {
  auto *Named = dyn_cast<Function>(Call.getCalledOperand());
  if (!Named || !Named->isDeclarationForLinker() || Call.isMustTailCall() ||
      Call.getCallingConv() != CallingConv::C)
    return false;
  auto Found = rows().find(Named->getName());
  if (Found == rows().end() || !matches(Call, Found->second))
    return false;
  if (!Found->second.IsBasic && !isHosted(*Call.getModule()))
    return false;
  if (Found->second.IsVariadic)
    surroundCall(Call, *Named, Found->second);
  else
    replaceCall(Call, *Named);
  return true;
}

} // namespace deadbyte
