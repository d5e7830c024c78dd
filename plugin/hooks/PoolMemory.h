// Tells the runtime when the memory under pools and manually poisoned regions
// goes away or gets another use, in every function of a module that has either.
#ifndef DEADBYTE_PLUGIN_HOOKS_POOLMEMORY_H
#define DEADBYTE_PLUGIN_HOOKS_POOLMEMORY_H

#include "plugin/rules/Bindings.h"
#include "llvm/IR/Module.h"

namespace deadbyte {

/// At pipeline start: sends the calls that unmap or poison memory to the
/// runtime. Returns whether the module's accesses must be checked by address.
bool redirectPoolCalls(llvm::Module &M, const Bindings &Bound);

/// After the access checks, when only the variables that survive are left.
void watchVariables(llvm::Module &M);

} // namespace deadbyte

#endif
