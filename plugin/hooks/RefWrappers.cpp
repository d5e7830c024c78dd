#include "plugin/hooks/RefWrappers.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace deadbyte {

static bool isNamedLikeChange(const Function &F) {
  StringRef Name = F.getSubprogram() ? F.getSubprogram()->getName() : "";
  return any_of(
      ArrayRef<StringRef>({"ref", "refcount", "retain", "release", "acquire",
                           "incr", "decr", "hold", "grab", "drop", "get",
                           "put"}),
      [&](StringRef Word) { return Name.ends_with_insensitive(Word); });
}

static bool isInHeader(const Function &F) {
  const DISubprogram *Source = F.getSubprogram();
  return Source &&
         sys::path::extension(Source->getFilename()).starts_with(".h");
}

static bool servesSeveral(const Function &F) {
  SmallPtrSet<const Function *, 2> Callers;
  for (const User *By : F.users())
    if (const auto *Call = dyn_cast<CallBase>(By);
        Call && Call->getFunction() != &F)
      Callers.insert(Call->getFunction());
  return Callers.size() > 1;
}

/// A call has none if the function that it names has none, calls apart.
static bool hasEffect(const Instruction &Next, bool LooksIntoCalls = true) {
  const Value *Target = nullptr;
  if (const auto *Store = dyn_cast<StoreInst>(&Next))
    Target = Store->getPointerOperand();
  else if (const auto *Copy = dyn_cast<MemIntrinsic>(&Next))
    Target = Copy->getRawDest();
  if (Target)
    return !isa<AllocaInst>(getUnderlyingObject(Target));
  const auto *Call = dyn_cast<CallBase>(&Next);
  if (!Call)
    return isa<AtomicRMWInst, AtomicCmpXchgInst>(Next);
  // One that never returns is a failed assertion.
  if (isa<IntrinsicInst>(Call) || Call->doesNotReturn())
    return false;
  const Function *Callee = Call->getCalledFunction();
  return !LooksIntoCalls || !Callee || Callee->isDeclaration() ||
         any_of(instructions(Callee), [](const Instruction &Inner) {
           return hasEffect(Inner, false);
         });
}

bool isWrapped(const Instruction &Change, bool Takes) {
  const Function &F = *Change.getFunction();
  const bool IsWrite = !isa<CallBase>(Change);
  const bool IsNamed = isNamedLikeChange(F);
  if (F.arg_empty() || !(IsNamed || (IsWrite && isInHeader(F))) ||
      !servesSeveral(F))
    return false;
  // How many effects may still follow. Without the name, one call must do.
  unsigned Allowed = 0;
  for (const Instruction &Next : instructions(F)) {
    if (&Next == &Change)
      Allowed = Takes || !IsWrite ? 0 : IsNamed ? UINT_MAX : 1;
    else if (hasEffect(Next) && !Allowed--)
      return false;
  }
  return true;
}

} // namespace deadbyte
