// What happens to a module, in order. Each step runs once, however often it is
// asked for, and returns whether it ran.
#ifndef DEADBYTE_PLUGIN_INSTRUMENT_H
#define DEADBYTE_PLUGIN_INSTRUMENT_H

#include "llvm/IR/PassManager.h"

namespace deadbyte {

/// Before the optimiser can delete or merge calls.
bool instrumentEarly(llvm::Module &M);
/// Between the passes that delete stores and those that vectorise.
llvm::PreservedAnalyses
prepareForVectorising(llvm::Function &F,
                      llvm::FunctionAnalysisManager &Analyses);
/// After them all, so that only the accesses that survive pay for a check.
bool instrumentLate(llvm::Module &M, llvm::ModuleAnalysisManager &Analyses);

} // namespace deadbyte

#endif
