// Turns planned checks into IR, and knows the runtime's entry points for them.
#ifndef DEADBYTE_PLUGIN_ACCESS_EMIT_H
#define DEADBYTE_PLUGIN_ACCESS_EMIT_H

#include "plugin/access/Plan.h"
#include "llvm/IR/IRBuilder.h"

namespace deadbyte {

/// Splits basic blocks, and may replace the instruction that is checked.
void emitChecks(llvm::ArrayRef<PlannedCheck> Checks, CheckForm Form);

/// Asks whether a whole range is valid. The answer is never a report.
llvm::Value *emitIsValid(llvm::IRBuilderBase &Builder, llvm::Value *Begin,
                         llvm::Value *Size);

llvm::CallInst *asIsValid(llvm::Instruction &I);

/// The start and size of some valid memory around a pointer, as integers.
std::pair<llvm::Value *, llvm::Value *> emitExtent(llvm::IRBuilderBase &Builder,
                                                   llvm::Value *Pointer);

/// Makes a PlannedCheck's LastHit, which is emptied at each entry to a loop.
llvm::Value *emitLastHit(llvm::BasicBlock &Preheader);

/// Whether a test that is cheaper than the exact one would seldom hit.
bool hasRoughTest(const PlannedCheck &Check, const Probe &Byte);

} // namespace deadbyte

#endif
