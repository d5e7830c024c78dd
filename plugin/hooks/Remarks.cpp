#include "plugin/hooks/Remarks.h"
#include "plugin/support/Calls.h"
#include "plugin/support/Runtime.h"
#include "llvm/Analysis/OptimizationRemarkEmitter.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace deadbyte {

template <typename Remark, typename Place>
static void remark(Place &At, const Twine &Text) {
  constexpr const char *Pass = "deadbyte";
  if (OptimizationRemarkEmitter::allowExtraAnalysis(At.getContext(), Pass))
    At.getContext().diagnose(Remark(Pass, "Rule", &At) << Text.str());
}

/// At F's definition, if that is here, and at each call.
template <typename Remark>
static void remarkOn(Function &F, bool IsDefinedHere, const Twine &Text) {
  if (IsDefinedHere)
    remark<Remark>(F, Text);
  const SmallVector<CallBase *> Calls = callsTo(F);
  for (Instruction *Call : reverse(Calls))
    remark<Remark>(*Call, "call to " + Text);
}

void remarkOnHooks(const Bindings &Bound, ArrayRef<HookSite> Sites,
                   ArrayRef<WatchedWrite> Writes) {
  for (const HookSite &Site : Sites)
    remarkOn<OptimizationRemark>(
        Site.function(), !Site.isThunk() || Site.function().hasAddressTaken(),
        "'" + Site.sourceName() + "' hooked as " + nameOf(Site.rule().Plays) +
            " of '" + ownerOf(Site.rule(), Bound) + "'");
  // One statement on an atomic count is several writes, deep in a library.
  SmallPtrSet<const DILocation *, 16> Said;
  for (const WatchedWrite &Each : Writes) {
    DebugLoc Own = Each.Write->getDebugLoc();
    DILocation *Statement = Own;
    while (Statement && Statement->getInlinedAt())
      Statement = Statement->getInlinedAt();
    if (!Said.insert(Statement).second)
      continue;
    Each.Write->setDebugLoc(Statement);
    remark<OptimizationRemark>(
        *Each.Write, "write to the count of '" +
                         Bound.Schemes[Each.Watch->Owner].Settings.Name +
                         "' hooked");
    Each.Write->setDebugLoc(Own);
  }
}

void remarkOnAllocatorCalls(Module &M) {
  for (Function &Entry : M)
    if (StringRef Name = entryNameOf(Entry);
        !Name.empty() && M.getFunction(Name))
      remarkOn<OptimizationRemark>(
          Entry, false, "'" + demangle(Name) + "' sent to the debug heap");
}

void remarkOnMisses(Module &M, const Bindings &Bound,
                    const FunctionMarks &Marks) {
  for (const BoundFunction &Each : Bound.Functions)
    for (const std::string &Miss : Each.Misses)
      for (Function *F : functionsOf(Each, M, Marks))
        remarkOn<OptimizationRemarkMissed>(
            *F, !F->isDeclaration(),
            "'" + Each.SourceName + "' does not fit a rule: " + Miss);
}

} // namespace deadbyte
