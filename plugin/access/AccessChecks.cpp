#include "plugin/access/AccessChecks.h"
#include "compat/LLVM.h"
#include "plugin/access/Callees.h"
#include "plugin/access/Emit.h"
#include "plugin/access/Extents.h"
#include "plugin/access/LibcCalls.h"
#include "plugin/access/Loops.h"
#include "plugin/access/Magnitudes.h"
#include "plugin/access/MaskedLoads.h"
#include "plugin/support/Target.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/AttributeMask.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace deadbyte {

/// The attribute of a chosen function. Its value is the form of check.
static constexpr StringLiteral Chosen = "deadbyte-access";
static constexpr StringLiteral FormNames[] = {"poison", "address", "call"};

bool isResolver(const Function &F) {
  return any_of(F.users(), [](const User *By) { return isa<GlobalIFunc>(By); });
}

/// Takes away what would let the optimiser read through a pointer unasked. From
/// nonnull and allocsize it would work that out again.
template <typename FunctionOrCall>
static void forgetDereferenceable(FunctionOrCall &Of) {
  AttributeMask Claims;
  Claims.addAttribute(Attribute::Dereferenceable);
  Claims.addAttribute(Attribute::DereferenceableOrNull);
  for (unsigned Index = 0; Index < Of.arg_size(); ++Index)
    Of.removeParamAttrs(Index, Claims);
  Of.removeRetAttrs(Claims.addAttribute(Attribute::NonNull));
}

static void forgetDereferenceablePointers(Function &F) {
  forgetDereferenceable(F);
  for (Instruction &I : instructions(F))
    if (auto *Call = dyn_cast<CallBase>(&I))
      forgetDereferenceable(*Call);
}

void forgetSizesOfBlocks(Function &F) {
  if (!F.hasFnAttribute(Chosen))
    return;
  forgetDereferenceablePointers(F);
  for (Instruction &I : instructions(F)) {
    I.setMetadata(LLVMContext::MD_dereferenceable, nullptr);
    auto *Call = dyn_cast<CallBase>(&I);
    if (!Call)
      continue;
    Call->removeFnAttr(Attribute::AllocSize);
    // The calls in other functions keep their own copies.
    if (Function *Callee = Call->getCalledFunction())
      Callee->removeFnAttr(Attribute::AllocSize);
  }
}

void selectForAccessChecks(Module &M,
                           function_ref<bool(const Function &)> IsExempt,
                           bool ByAddress) {
  CheckForm Form = ByAddress ? CheckForm::PoisonAndAddress : CheckForm::Poison;
  if (!isHosted(M))
    Form = CheckForm::Call;
  for (Function &F : M) {
    if (DEADBYTE_SPECULATES_DEREFERENCEABLE)
      forgetDereferenceablePointers(F);
    if (F.isDeclaration() || F.hasFnAttribute(Attribute::Naked))
      continue;
    if (isResolver(F) || IsExempt(F)) {
      // Lacking the attribute below, it is inlined only if it always must be.
      for (Instruction &I : instructions(F))
        if (I.mayReadOrWriteMemory())
          leaveUnchecked(I);
      continue;
    }
    narrowMaskedLoads(F);
    bool NeedsNoFilter =
        Form == CheckForm::PoisonAndAddress && F.hasFnAttribute(InAllocator);
    F.addFnAttr(Chosen, FormNames[static_cast<unsigned>(
                            NeedsNoFilter ? CheckForm::Poison : Form)]);
    // Nothing else tells every pass not to speculate loads or widen them.
    F.addFnAttr(Attribute::SanitizeAddress);
  }
}

/// A check reads what the function only wrote, and may report.
static void dropStaleAttributes(Function &F) {
  F.removeFnAttr(Attribute::Memory);
  F.removeFnAttr(Attribute::Speculatable);
  for (Argument &Parameter : F.args()) {
    Parameter.removeAttr(Attribute::WriteOnly);
    Parameter.removeAttr(Attribute::Initializes);
  }
}

void gatherVariables(BasicBlock &Entry) {
  auto Top = Entry.getFirstNonPHIOrDbgOrAlloca();
  for (Instruction &I : make_early_inc_range(make_range(Top, Entry.end())))
    if (auto *Local = dyn_cast<AllocaInst>(&I);
        Local && Local->isStaticAlloca())
      I.moveBefore(Entry, Entry.begin());
}

static CheckForm formOf(const Function &F) {
  return static_cast<CheckForm>(
      find(FormNames, F.getFnAttribute(Chosen).getValueAsString()) - FormNames);
}

void surveyForAccessChecks(Module &M) {
  SmallVector<Function *> Checked;
  CheckForm Strictest = CheckForm::Poison;
  for (Function &F : M)
    if (!F.isDeclaration() && F.hasFnAttribute(Chosen)) {
      Checked.push_back(&F);
      Strictest = std::max(Strictest, formOf(F));
    }
  if (Checked.empty())
    return;
  markCalleesThatNeverFree(M);
  markSmallValues(Checked);
  markArgumentsOutsideBlocks(M, Checked, Strictest);
}

bool insertAccessChecks(Function &F, FunctionAnalysisManager &FAM) {
  if (F.isDeclaration() || !F.hasFnAttribute(Chosen))
    return false;
  CheckForm Form = formOf(F);
  F.removeFnAttr(Chosen);
  F.removeFnAttr(Attribute::SanitizeAddress);

  AccessFinder Finder(F.getParent()->getDataLayout(), Form);
  gatherVariables(F.getEntryBlock());
  if (!F.hasOptNone() && Form != CheckForm::Call)
    hoistLoopChecks(F, Finder, FAM);
  const LoopInfo &Loops = FAM.getResult<LoopAnalysis>(F);
  const LoopSet Freeing = loopsThatMayFree(F, Loops);
  std::vector<PlannedCheck> Checks = planChecks(F, Finder, Loops, Freeing);
  SmallVector<CallBase *> Calls;
  for (Instruction &I : instructions(F))
    if (auto *Call = dyn_cast<CallBase>(&I);
        Call && !isa<IntrinsicInst>(Call) && !isInlineComparison(*Call) &&
        !Call->hasMetadata(LLVMContext::MD_nosanitize))
      Calls.push_back(Call);

  if (!F.hasOptNone() && !F.hasOptSize() && Form == CheckForm::Poison)
    compareWithExtents(F, Checks, Freeing, FAM);
  emitChecks(Checks, Form);
  bool Changed = !Checks.empty();
  for (CallBase *Call : Calls)
    Changed |= checkLibcCall(*Call);
  if (Changed)
    dropStaleAttributes(F);
  return true;
}

} // namespace deadbyte
