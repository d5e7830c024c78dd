// Says what was rewritten, for -Rpass=deadbyte and -Rpass-missed=deadbyte.
#ifndef DEADBYTE_PLUGIN_HOOKS_REMARKS_H
#define DEADBYTE_PLUGIN_HOOKS_REMARKS_H

#include "plugin/hooks/HookSite.h"
#include "plugin/hooks/WatchedWrites.h"

namespace deadbyte {

void remarkOnHooks(const Bindings &Bound, llvm::ArrayRef<HookSite> Sites,
                   llvm::ArrayRef<WatchedWrite> Writes);
void remarkOnAllocatorCalls(llvm::Module &M);
void remarkOnMisses(llvm::Module &M, const Bindings &Bound,
                    const FunctionMarks &Marks);

} // namespace deadbyte

#endif
