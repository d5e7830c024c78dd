// A call to the runtime is known by its return address, so each keeps its own.
#ifndef DEADBYTE_PLUGIN_HEAP_DISTINCTCALLS_H
#define DEADBYTE_PLUGIN_HEAP_DISTINCTCALLS_H

namespace llvm {
class Module;
} // namespace llvm

namespace deadbyte {

/// On x86 the code generator merges equal tails although they hold a `nomerge`
/// call through the GOT. It stops at inline assembly, even an empty one.
void keepCallsDistinct(llvm::Module &M);

} // namespace deadbyte

#endif
