#include "plugin/heap/TailCalls.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/TargetParser/Triple.h"

using namespace llvm;

namespace deadbyte {

/// Whether nothing but a return follows, so that the call can become a jump.
static bool endsFunction(const CallInst &Call) {
  for (const Instruction *Next = Call.getNextNode(); Next;
       Next = Next->getNextNode())
    if (Next->mayHaveSideEffects() && !isAssumeLikeIntrinsic(Next))
      return false;
  const BasicBlock *Block = Call.getParent();
  if (const BasicBlock *Joined = Block->getSingleSuccessor())
    Block = Joined;
  return isa<ReturnInst>(Block->getTerminator());
}

void keepCallersInStacks(Module &M) {
  TargetLibraryInfoImpl Library((Triple(M.getTargetTriple())));
  // A function's tail calls, as long as they may be part of a cycle.
  DenseMap<const Function *, SmallVector<CallInst *, 2>> Kept;
  for (Function &F : M)
    for (BasicBlock &Block : F)
      for (Instruction &I : Block)
        if (auto *Call = dyn_cast<CallInst>(&I); Call && Call->isTailCall() &&
                                                 !isa<IntrinsicInst>(Call) &&
                                                 endsFunction(*Call))
          Kept[&F].push_back(Call);

  // Of code that is out of sight, only that which has the caller's own type is
  // taken to be the next state of a machine.
  auto MayComeBack = [&](const CallInst *Call) {
    const Function *Callee = Call->getCalledFunction();
    LibFunc Known = NotLibFunc;
    if (!Callee || Call->isMustTailCall())
      return true;
    if (Callee->isDeclaration())
      return Callee->getFunctionType() ==
                 Call->getFunction()->getFunctionType() &&
             !TargetLibraryInfo(Library).getLibFunc(*Callee, Known);
    auto Onward = Kept.find(Callee);
    return Onward != Kept.end() && !Onward->second.empty();
  };
  for (bool Changed = true; Changed;) {
    Changed = false;
    for (auto &[Caller, Calls] : Kept) {
      auto *Lost = partition(Calls, MayComeBack);
      for (CallInst *Call : make_range(Lost, Calls.end()))
        Call->setTailCallKind(CallInst::TCK_NoTail);
      Changed |= Lost != Calls.end();
      Calls.erase(Lost, Calls.end());
    }
  }
}

} // namespace deadbyte
