// Gives a loop one range check in place of a check at each access. When that
// fails, which proves nothing of a loop that may leave early, a checked copy of
// the loop runs and finds the very access.
#ifndef DEADBYTE_PLUGIN_ACCESS_LOOPS_H
#define DEADBYTE_PLUGIN_ACCESS_LOOPS_H

#include "plugin/access/Accesses.h"
#include "llvm/IR/PassManager.h"

namespace llvm {
class DominatorTree;
class Loop;
class LoopInfo;
} // namespace llvm

namespace deadbyte {

/// Fails for a loop that a computed goto enters.
bool ensurePreheader(llvm::Loop &L, llvm::DominatorTree &Dominators,
                     llvm::LoopInfo &Loops);

/// Whether a range check stands in for this one whenever its loop is long.
bool isInCheckedCopy(const llvm::Instruction &Access);

/// Leaves the function's analyses invalidated.
void hoistLoopChecks(llvm::Function &F, AccessFinder &Finder,
                     llvm::FunctionAnalysisManager &FAM);

} // namespace deadbyte

#endif
