// Makes a module tell the runtime about itself; see abi/ModuleInfo.h.
#ifndef DEADBYTE_PLUGIN_HOOKS_REGISTRATION_H
#define DEADBYTE_PLUGIN_HOOKS_REGISTRATION_H

#include "plugin/rules/Bindings.h"

namespace llvm {
class Module;
} // namespace llvm

namespace deadbyte {

void registerModule(llvm::Module &M, const Bindings &Bound, uint32_t Checks);

} // namespace deadbyte

#endif
