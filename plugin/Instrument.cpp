#include "plugin/Instrument.h"
#include "plugin/access/AccessChecks.h"
#include "plugin/heap/AllocatorCalls.h"
#include "plugin/heap/DistinctCalls.h"
#include "plugin/heap/Roots.h"
#include "plugin/heap/TailCalls.h"
#include "plugin/hooks/Exemptions.h"
#include "plugin/hooks/HookedFunctions.h"
#include "plugin/hooks/PoolHooks.h"
#include "plugin/hooks/PoolMemory.h"
#include "plugin/hooks/RefFrames.h"
#include "plugin/hooks/RefHooks.h"
#include "plugin/hooks/Registration.h"
#include "plugin/hooks/Remarks.h"
#include "plugin/hooks/Thunks.h"
#include "plugin/support/Target.h"
#include "llvm/IR/Module.h"
#include "llvm/TargetParser/Triple.h"
#include "llvm/Transforms/Scalar/LICM.h"
#include "llvm/Transforms/Scalar/LoopPassManager.h"

using namespace llvm;

namespace deadbyte {

/// Whether the step has yet to run on M. Notes that now it has.
static bool claim(Module &M, StringRef Step) {
  // The device half of an offloading build has no runtime to call.
  Triple Target(M.getTargetTriple());
  if (Target.isNVPTX() || Target.isAMDGPU() || Target.isSPIRV() ||
      M.getModuleFlag(Step))
    return false;
  M.addModuleFlag(Module::Max, Step, 1);
  return true;
}

static void dropUncheckedRules(Bindings &Bound) {
  for (BoundFunction &Each : Bound.Functions)
    erase_if(Each.Rules, [&](const BoundRule &Rule) {
      bool IsRefs = sectionOf(Rule.Plays) == Section::Refs;
      return !(Bound.Checks & (IsRefs ? RefsChecks : HeapChecks));
    });
  if (!(Bound.Checks & RefsChecks))
    Bound.Watches.clear();
  if (!(Bound.Checks & HeapChecks))
    Bound.Heaps.clear();
}

static void keepFramePointers(Module &M) {
  for (Function &F : M)
    if (!F.isDeclaration() && !F.hasFnAttribute(Attribute::Naked) &&
        F.getFnAttribute("frame-pointer").getValueAsString() != "all")
      F.addFnAttr("frame-pointer", "non-leaf");
}

/// On Cortex-M, one function that may throw makes the linker want an unwinder.
static void ruleOutExceptions(Module &M) {
  for (Function &F : M)
    if (!F.isDeclaration())
      F.setDoesNotThrow();
}

bool instrumentEarly(Module &M) {
  if (!claim(M, "deadbyte.early"))
    return false;
  Bindings Bound = takeBindings(M);
  dropUncheckedRules(Bound);
  const FunctionMarks Marks = takeFunctionMarks(M);
  const Exemptions Exempt(M, Bound, Marks);
  uint32_t Checks = Bound.Checks;
  const bool HasNoUnwinder = !isHosted(M) && !usesExceptions(M);

  remarkOnMisses(M, Bound, Marks);
  HookedFunctions Hooked(M, Bound, Marks);
  const std::vector<WatchedWrite> Writes = takeWatchedWrites(M, Bound, Marks);
  remarkOnHooks(Bound, Hooked.sites(), Writes);
  insertPoolHooks(M, Bound, Hooked.sites());
  insertRefHooks(M, Bound, Hooked.sites(), Writes);
  Hooked.finish();
  if (redirectPoolCalls(M, Bound) && (Checks & AccessChecks))
    Checks |= ByAddressChecks;

  if (Checks & HeapChecks)
    rewriteAllocatorCalls(M);
  keepRoots(M);
  remarkOnAllocatorCalls(M);
  if (Checks & AccessChecks)
    selectForAccessChecks(
        M, [&](const Function &F) { return Exempt.contains(F); },
        Checks & ByAddressChecks);
  keepFramePointers(M);
  if (HasNoUnwinder)
    ruleOutExceptions(M);
  registerModule(M, Bound, Checks);
  return true;
}

PreservedAnalyses prepareForVectorising(Function &F,
                                        FunctionAnalysisManager &Analyses) {
  forgetSizesOfBlocks(F);
  if (!tellBlocksApart(F))
    return PreservedAnalyses::all();
  Analyses.invalidate(F, PreservedAnalyses::none());
  return createFunctionToLoopPassAdaptor(LICMPass(LICMOptions()),
                                         /*UseMemorySSA=*/true)
      .run(F, Analyses);
}

bool instrumentLate(Module &M, ModuleAnalysisManager &Analyses) {
  if (!claim(M, "deadbyte.late"))
    return false;
  keepCallersInStacks(M);
  surveyForAccessChecks(M);
  FunctionAnalysisManager &PerFunction =
      Analyses.getResult<FunctionAnalysisManagerModuleProxy>(M).getManager();
  for (Function &F : M) {
    if (F.isDeclaration())
      continue;
    if (shareRefFrames(F))
      PerFunction.invalidate(F, PreservedAnalyses::none());
    bool HasChecks = insertAccessChecks(F, PerFunction);
    if (useQuickAllocators(F) || HasChecks)
      PerFunction.invalidate(F, PreservedAnalyses::none());
  }
  watchVariables(M);
  keepCallsDistinct(M);
  return true;
}

} // namespace deadbyte
