// Changes optimised IR so that it takes less flash, in ways for which LLVM has
// no option.
#ifndef DEADBYTE_TOOLS_SHRINK_REWRITES_H
#define DEADBYTE_TOOLS_SHRINK_REWRITES_H

namespace llvm {
class Module;
} // namespace llvm

namespace deadbyte {

void rewriteForThumb(llvm::Module &M);

} // namespace deadbyte

#endif
