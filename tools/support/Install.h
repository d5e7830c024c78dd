// Where the parts of this copy of deadbyte are. Everything but the compiler is
// found from the running tool's own path, so a copy can be moved.
#ifndef DEADBYTE_TOOLS_SUPPORT_INSTALL_H
#define DEADBYTE_TOOLS_SUPPORT_INSTALL_H

#include "llvm/ADT/Twine.h"

#include <string>

namespace deadbyte {

/// The real path of the running tool.
std::string toolPath();

/// The absolute path of Relative, such as "lib/deadbyte/libdeadbyte.so".
std::string installedPath(const llvm::Twine &Relative);

/// The clang that the plugin was built for.
llvm::StringRef clangPath();

} // namespace deadbyte

#endif
