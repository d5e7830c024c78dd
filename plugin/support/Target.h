// What kind of machine a module is compiled for.
#ifndef DEADBYTE_PLUGIN_SUPPORT_TARGET_H
#define DEADBYTE_PLUGIN_SUPPORT_TARGET_H

#include "llvm/IR/Module.h"
#include "llvm/TargetParser/Triple.h"

namespace deadbyte {

/// False for firmware. It is the runtime's IsHosted, seen from the plugin.
inline bool isHosted(const llvm::Module &M) {
  return llvm::Triple(M.getTargetTriple()).isOSLinux();
}

} // namespace deadbyte

#endif
