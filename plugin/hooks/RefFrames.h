// Gives the hooks of retains and releases what only their callers' frames know.
#ifndef DEADBYTE_PLUGIN_HOOKS_REFFRAMES_H
#define DEADBYTE_PLUGIN_HOOKS_REFFRAMES_H

namespace llvm {
class Function;
} // namespace llvm

namespace deadbyte {

/// Inlines Hooked into smart pointers, so that its hooks can name the holder.
void passHolders(llvm::Function &Hooked);

/// Runs after inlining. Lets all the hooks of one call of F share one walk of
/// the stack. Returns whether it changed F.
bool shareRefFrames(llvm::Function &F);

} // namespace deadbyte

#endif
