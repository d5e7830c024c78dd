// Adds our passes to a pipeline. Adding them twice does no harm.
#ifndef DEADBYTE_PLUGIN_PLUGIN_H
#define DEADBYTE_PLUGIN_PLUGIN_H

namespace llvm {
class PassBuilder;
} // namespace llvm

namespace deadbyte {

void registerPasses(llvm::PassBuilder &Builder);

} // namespace deadbyte

#endif
