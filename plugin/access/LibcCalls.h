// Sends calls to the C library functions of abi/LibcCalls.def through the
// runtime, which checks the memory that each one touches.
#ifndef DEADBYTE_PLUGIN_ACCESS_LIBCCALLS_H
#define DEADBYTE_PLUGIN_ACCESS_LIBCCALLS_H

namespace llvm {
class CallBase;
} // namespace llvm

namespace deadbyte {

/// Returns whether the IR changed. Call may be gone afterwards, and the normal
/// edge of an invoke may have been split.
bool checkLibcCall(llvm::CallBase &Call);

} // namespace deadbyte

#endif
