// Puts the hooks of abi/PoolHooks.h in the functions of a program's own
// allocators. They go in before any others, which then see what callers see.
#ifndef DEADBYTE_PLUGIN_HOOKS_POOLHOOKS_H
#define DEADBYTE_PLUGIN_HOOKS_POOLHOOKS_H

#include "plugin/hooks/HookSite.h"

namespace deadbyte {

/// Passes over the sites whose roles are not a heap's.
void insertPoolHooks(llvm::Module &M, const Bindings &Bound,
                     llvm::ArrayRef<HookSite> Sites);

} // namespace deadbyte

#endif
