// Hooks the places where a reference passes on with no change of its count.
#ifndef DEADBYTE_PLUGIN_HOOKS_REFRETURNS_H
#define DEADBYTE_PLUGIN_HOOKS_REFRETURNS_H

#include "plugin/hooks/HookSite.h"
#include "plugin/hooks/RefRuntime.h"

namespace deadbyte {

/// For a function that must return a new reference. Lenders return borrowed
/// references.
void hookReturns(RefRuntime &Runtime, const HookSite &Site,
                 llvm::Constant *HandOver,
                 const llvm::SmallPtrSetImpl<const llvm::Function *> &Lenders);

/// Marks the calls that pass a global's address to a function that releases or
/// steals a reference.
void hookStaticGifts(RefRuntime &Runtime, const HookSite &Site,
                     llvm::Constant *Rule);

} // namespace deadbyte

#endif
