#include "plugin/hooks/Remarks.h"
#include "llvm/Analysis/OptimizationRemarkEmitter.h"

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
  const auto Users = to_vector(F.users());
  for (User *Other : reverse(Users))
    if (auto *Call = dyn_cast<CallBase>(Other);
        Call && Call->getCalledOperand() == &F)
      remark<Remark>(*static_cast<Instruction *>(Call), "call to " + Text);
}

void remarkOnHooks(const Bindings &Bound, ArrayRef<HookSite> Sites,
                   ArrayRef<WatchedWrite> Writes) {
  for (const HookSite &Site : Sites)
    remarkOn<OptimizationRemark>(
        Site.function(), !Site.isThunk() || Site.function().hasAddressTaken(),
        "'" + Site.sourceName() + "' hooked as " + nameOf(Site.rule().Plays) +
            " of '" + ownerOf(Site.rule(), Bound) + "'");
  for (const WatchedWrite &Each : Writes)
    remark<OptimizationRemark>(
        *Each.Write, "write to the count of '" +
                         Bound.Schemes[Each.Watch->Owner].Settings.Name +
                         "' hooked");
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
