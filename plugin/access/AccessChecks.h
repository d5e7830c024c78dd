// Checks loads, stores and memory intrinsics. Functions are chosen before the
// optimiser runs and instrumented after it, so only surviving accesses pay.
#ifndef DEADBYTE_PLUGIN_ACCESS_ACCESSCHECKS_H
#define DEADBYTE_PLUGIN_ACCESS_ACCESSCHECKS_H

#include "llvm/IR/PassManager.h"

namespace llvm {
class BasicBlock;
} // namespace llvm

namespace deadbyte {

/// The attribute of a pool allocator's function, which is never checked by
/// address: it is at home in the blocks that it has back.
constexpr llvm::StringLiteral InAllocator = "deadbyte-allocator";

/// Chooses the functions to check, and stops the optimiser from inventing loads
/// in them. The accesses of an exempt function stay unchecked wherever they are
/// inlined. ByAddress adds the form of check for memory that holds no poison.
void selectForAccessChecks(
    llvm::Module &M, llvm::function_ref<bool(const llvm::Function &)> IsExempt,
    bool ByAddress);

/// A masked load becomes a whole one wherever a pointer's size is known, even
/// if its block has been freed. Comes once _FORTIFY_SOURCE has had the sizes.
void forgetSizesOfBlocks(llvm::Function &F);

/// Comes before the first insertAccessChecks.
void surveyForAccessChecks(llvm::Module &M);
/// Instruments F if it was chosen, once. Returns whether it did.
bool insertAccessChecks(llvm::Function &F, llvm::FunctionAnalysisManager &FAM);

/// An ifunc's resolver runs before the runtime can be called.
bool isResolver(const llvm::Function &F);
/// A variable that a split left outside the entry block would become dynamic.
void gatherVariables(llvm::BasicBlock &Entry);

} // namespace deadbyte

#endif
