// Where this copy of the plugin lies.
#ifndef DEADBYTE_PLUGIN_HOOKS_HOME_H
#define DEADBYTE_PLUGIN_HOOKS_HOME_H

#include <string>

namespace llvm {
class Module;
} // namespace llvm

namespace deadbyte {

/// The absolute path of PREFIX/lib/deadbyte.
std::string pluginFolder();

/// Leaves that path in M, for a statically linked runtime to find the tool by.
void recordHome(llvm::Module &M);

} // namespace deadbyte

#endif
