// Where this copy of the plugin lies.
#ifndef DEADBYTE_PLUGIN_HOOKS_HOME_H
#define DEADBYTE_PLUGIN_HOOKS_HOME_H

#include <string>

namespace llvm {
class Module;
} // namespace llvm

namespace deadbyte {

/// Absolute paths: of the file that holds this code, and of the presets.
std::string pluginPath();
std::string presetFolder();

/// Leaves the plugin's folder in M, for a statically linked runtime to find the
/// tool by.
void recordHome(llvm::Module &M);

} // namespace deadbyte

#endif
