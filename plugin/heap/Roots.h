// A variable that is never read again may still be all that keeps a block
// reachable: a global, or a local of a function that calls exit. The optimiser
// would drop it, and the block would look lost.
#ifndef DEADBYTE_PLUGIN_HEAP_ROOTS_H
#define DEADBYTE_PLUGIN_HEAP_ROOTS_H

namespace llvm {
class Module;
} // namespace llvm

namespace deadbyte {

void keepRoots(llvm::Module &M);

} // namespace deadbyte

#endif
