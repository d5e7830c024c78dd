// Where the plugin and its presets are, in a copy that may have been moved.
#ifndef DEADBYTE_PLUGIN_OWNFILES_H
#define DEADBYTE_PLUGIN_OWNFILES_H

#include "llvm/Support/Path.h"

#include <dlfcn.h>

namespace deadbyte {

inline llvm::StringRef pluginPath() {
  Dl_info Self;
  dladdr(reinterpret_cast<void *>(&pluginPath), &Self);
  return Self.dli_fname;
}

inline std::string presetFolder() {
  return (llvm::sys::path::parent_path(pluginPath()) +
          "/../../share/deadbyte/presets")
      .str();
}

} // namespace deadbyte

#endif
