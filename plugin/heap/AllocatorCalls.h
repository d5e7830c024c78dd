// Sends calls to the malloc family, new and delete to the debug entry points.
// It runs before the optimiser, which would otherwise delete a double free or a
// store into a block that is about to be freed.
#ifndef DEADBYTE_PLUGIN_HEAP_ALLOCATORCALLS_H
#define DEADBYTE_PLUGIN_HEAP_ALLOCATORCALLS_H

#include <cstdint>
#include <optional>

namespace llvm {
class CallBase;
class Function;
class Module;
} // namespace llvm

namespace deadbyte {

void rewriteAllocatorCalls(llvm::Module &M);

/// Lets the optimiser know again that a new block is apart from all else, and
/// that freeing one keeps no pointer to it. Earlier it would have deleted a
/// store that nobody can read. Returns whether F allocates.
bool tellBlocksApart(llvm::Function &F);

/// Runs last. Moves the commonest of those calls on to entry points that share
/// one walk of the stack. Returns whether it changed F.
bool useQuickAllocators(llvm::Function &F);

/// For a rewritten call of malloc or new, the size, or 0 if that varies.
std::optional<uint64_t> sizeAllocatedBy(const llvm::CallBase &Call);

} // namespace deadbyte

#endif
