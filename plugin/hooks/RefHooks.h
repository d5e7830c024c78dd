// Turns the `refs` rules into calls to the runtime.
#ifndef DEADBYTE_PLUGIN_HOOKS_REFHOOKS_H
#define DEADBYTE_PLUGIN_HOOKS_REFHOOKS_H

#include "plugin/hooks/HookSite.h"
#include "plugin/hooks/WatchedWrites.h"

namespace deadbyte {

/// Runs before the optimiser, which would merge and cancel changes of a count.
void insertRefHooks(llvm::Module &M, const Bindings &Bound,
                    llvm::ArrayRef<HookSite> Sites,
                    llvm::ArrayRef<WatchedWrite> Writes);

} // namespace deadbyte

#endif
