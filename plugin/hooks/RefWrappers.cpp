#include "plugin/hooks/RefWrappers.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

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

static bool servesSeveral(const Function &F) {
  SmallPtrSet<const Function *, 2> Callers;
  for (const User *By : F.users())
    if (const auto *Call = dyn_cast<CallBase>(By);
        Call && Call->getFunction() != &F)
      Callers.insert(Call->getFunction());
  return Callers.size() > 1;
}

static bool hasEffect(const Instruction &Next) {
  const Value *Target = nullptr;
  if (const auto *Store = dyn_cast<StoreInst>(&Next))
    Target = Store->getPointerOperand();
  else if (const auto *Copy = dyn_cast<MemIntrinsic>(&Next))
    Target = Copy->getRawDest();
  if (Target)
    return !isa<AllocaInst>(getUnderlyingObject(Target));
  // One that never returns is a failed assertion.
  const auto *Call = dyn_cast<CallBase>(&Next);
  return Call ? !isa<IntrinsicInst>(Call) && !Call->doesNotReturn()
              : isa<AtomicRMWInst, AtomicCmpXchgInst>(Next);
}

bool isWrapped(const Instruction &Change, bool Takes) {
  const Function &F = *Change.getFunction();
  if (F.arg_empty() || !isNamedLikeChange(F) || !servesSeveral(F))
    return false;
  for (const Instruction &Next : instructions(F)) {
    if (&Next == &Change && !Takes && !isa<CallBase>(Change))
      return true;
    if (&Next != &Change && hasEffect(Next))
      return false;
  }
  return true;
}

} // namespace deadbyte
