// Makes the optimised IR of a runtime for Cortex-M take less flash, in ways for
// which LLVM has no option. Only deadbyte's own build runs it, as the pass
// deadbyte-shrink.
#ifndef DEADBYTE_PLUGIN_SUPPORT_SHRINK_H
#define DEADBYTE_PLUGIN_SUPPORT_SHRINK_H

namespace llvm {
class Module;
} // namespace llvm

namespace deadbyte {

void shrinkForThumb(llvm::Module &M);

} // namespace deadbyte

#endif
