#include "plugin/heap/AllocatorCalls.h"
#include "compat/LLVM.h"
#include "plugin/heap/FrameHash.h"
#include "plugin/support/Calls.h"
#include "plugin/support/Runtime.h"
#include "plugin/support/Target.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace deadbyte {

static constexpr StringLiteral WasNoAlias = "deadbyte-was-noalias";

/// Shape spells the result and then the parameters: p is a pointer, s a size, i
/// an int and v nothing.
static FunctionType *typeOf(StringRef Shape, const Module &M) {
  LLVMContext &Context = M.getContext();
  SmallVector<Type *> Types;
  for (char Letter : Shape)
    Types.push_back(Letter == 'p'   ? PointerType::getUnqual(Context)
                    : Letter == 's' ? wordOf(M)
                    : Letter == 'i' ? Type::getInt32Ty(Context)
                                    : Type::getVoidTy(Context));
  return FunctionType::get(Types.front(), ArrayRef(Types).drop_front(), false);
}

/// Keeps what describes the block, such as its size for _FORTIFY_SOURCE, and
/// none of what would let the optimiser reason that nobody can see it.
static AttributeList withoutAssumptions(AttributeList Old,
                                        LLVMContext &Context) {
  AttrBuilder Kept(Context);
  for (auto Kind : {Attribute::AllocSize, Attribute::NoUnwind})
    if (Old.hasFnAttr(Kind))
      Kept.addAttribute(Old.getFnAttr(Kind));
  return AttributeList::get(
      Context, AttributeSet::get(Context, Kept),
      Old.getRetAttrs().removeAttribute(Context, Attribute::NoAlias), {});
}

/// Last is the pointer that Entry takes beyond Old's arguments, if it is
/// another function.
static void redirect(CallBase &Old, FunctionCallee Entry, Value *Last) {
  SmallVector<Value *> Arguments(Old.args());
  if (Entry.getCallee() != Old.getCalledOperand())
    Arguments.push_back(Last);
  CallBase *New = createLike(Old, Entry, Arguments);
  New->insertBefore(Old.getIterator());
  New->setAttributes(withoutAssumptions(Old.getAttributes(), Old.getContext()));
  if (Old.returnDoesNotAlias() && entryCalledBy(Old).empty())
    New->addFnAttr(Attribute::get(Old.getContext(), WasNoAlias));
  // Two calls made into one would have no line.
  New->addFnAttr(Attribute::NoMerge);
  New->takeName(&Old);
  Old.replaceAllUsesWith(New);
  Old.eraseFromParent();
}

/// Declares an entry point that takes one pointer more than Model.
static FunctionCallee declareLike(Function &Model, const Twine &Name) {
  SmallVector<Type *> Parameters(Model.getFunctionType()->params());
  Parameters.push_back(Model.getType());
  return declareEntry(
      *Model.getParent(), Name,
      FunctionType::get(Model.getReturnType(), Parameters, false),
      withoutAssumptions(Model.getAttributes(), Model.getContext()));
}

static FunctionCallee entryPointFor(Function &Named) {
  // Firmware's calls reach the runtime through the linker's --wrap.
  if (!isHosted(*Named.getParent())) {
    Named.setAttributes(
        withoutAssumptions(Named.getAttributes(), Named.getContext()));
    Named.addFnAttr(Attribute::NoBuiltin);
    return &Named;
  }
  return declareLike(Named, Named.getName());
}

static void rewriteCallsTo(Module &M, const Twine &Name, const Twine &Shape) {
  Function *Named = M.getFunction(Name.str());
  if (!Named || Named->hasLocalLinkage() ||
      Named->getFunctionType() != typeOf(Shape.str(), M))
    return;
  // This covers the calls that stay, and those that become direct only later.
  Named->addFnAttr(Attribute::NoBuiltin);
  for (CallBase *Call : callsTo(*Named)) {
    Call->removeFnAttr(Attribute::Builtin);
    if (!Named->isDeclarationForLinker() || Call->isMustTailCall() ||
        Call->getFunctionType() != Named->getFunctionType())
      continue;
    // The entry point compares the address with that of its own definition,
    // which a stub in a position-dependent program would not equal.
    if (Named->hasDefaultVisibility())
      Named->setDSOLocal(false);
    redirect(*Call, entryPointFor(*Named), Named);
  }
}

void rewriteAllocatorCalls(Module &M) {
  static constexpr std::pair<StringLiteral, StringLiteral> Family[] = {
      {"malloc", "ps"},         {"calloc", "pss"},
      {"realloc", "pps"},       {"reallocarray", "ppss"},
      {"aligned_alloc", "pss"}, {"memalign", "pss"},
      {"valloc", "ps"},         {"posix_memalign", "ipss"},
      {"pvalloc", "ps"},        {"free", "vp"}};
  for (auto [Name, Shape] : Family)
    rewriteCallsTo(M, Name, Shape);
  for (StringRef Name : {"strdup", "strndup"})
    if (Function *Copier = M.getFunction(Name))
      Copier->addFnAttr(Attribute::NoBuiltin);

  static constexpr std::pair<StringLiteral, StringLiteral> Forms[] = {
      {"", ""},
      {"RKSt9nothrow_t", "p"},
      {"St11align_val_t", "s"},
      {"St11align_val_tRKSt9nothrow_t", "sp"}};
  StringRef Size = M.getDataLayout().getPointerSize() == 8 ? "m" : "j";
  for (auto [Suffix, More] : Forms) {
    for (StringRef New : {"_Znw", "_Zna"})
      rewriteCallsTo(M, New + Size + Suffix, "ps" + More);
    for (StringRef Delete : {"_ZdlPv", "_ZdaPv"}) {
      rewriteCallsTo(M, Delete + Suffix, "vp" + More);
      if (!More.ends_with("p"))
        rewriteCallsTo(M, Delete + Size + Suffix, "vps" + More);
    }
  }
}

bool tellBlocksApart(Function &F) {
  bool Allocates = false;
  for (Instruction &Next : instructions(F)) {
    auto *Call = dyn_cast<CallBase>(&Next);
    if (!Call)
      continue;
    if (Call->hasFnAttr(WasNoAlias)) {
      Call->addRetAttr(Attribute::NoAlias);
      Allocates = true;
    }
    if (StringRef Name = entryCalledBy(*Call);
        Name == "free" || Name == "realloc" || Name.starts_with("_Zd"))
      Call->addParamAttr(0, DEADBYTE_NOT_CAPTURED(F.getContext()));
  }
  return Allocates;
}

bool useQuickAllocators(Function &F) {
  static constexpr StringLiteral Quick[] = {
      "malloc", "calloc", "realloc", "free",    "_Znwm",
      "_Znam",  "_ZdlPv", "_ZdaPv",  "_ZdlPvm", "_ZdaPvm"};
  SmallVector<CallBase *> Calls;
  for (Instruction &Next : instructions(F))
    if (auto *Call = dyn_cast<CallBase>(&Next);
        Call && is_contained(Quick, entryCalledBy(*Call)))
      Calls.push_back(Call);
  FrameHash Callers;
  for (CallBase *Call : Calls)
    redirect(*Call,
             declareLike(*Call->getCalledFunction(),
                         "quick_" + entryCalledBy(*Call)),
             Callers.variableFor(*Call));
  return !Calls.empty();
}

std::optional<uint64_t> sizeAllocatedBy(const CallBase &Call) {
  StringRef Name = entryCalledBy(Call);
  if (Name != "malloc" && !Name.starts_with("_Zn"))
    return std::nullopt;
  auto *Size = dyn_cast<ConstantInt>(Call.getArgOperand(0));
  return Size ? Size->getZExtValue() : 0;
}

} // namespace deadbyte
