// Hash functions such as lookup3 read a whole word at the end of a key, and
// mask off the bytes that lie past it. Only the bytes that they keep are an
// access.
#ifndef DEADBYTE_PLUGIN_ACCESS_MASKEDLOADS_H
#define DEADBYTE_PLUGIN_ACCESS_MASKEDLOADS_H

namespace llvm {
class Function;
} // namespace llvm

namespace deadbyte {

/// Makes such loads read only what they keep. It must run before the optimiser
/// parts a load from its mask.
void narrowMaskedLoads(llvm::Function &F);

} // namespace deadbyte

#endif
