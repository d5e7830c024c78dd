#include "tools/support/Install.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace deadbyte {

std::string toolPath() {
  return sys::fs::getMainExecutable("deadbyte", nullptr);
}

std::string installedPath(const Twine &Relative) {
  std::string Tool = toolPath();
  SmallString<256> Path = sys::path::parent_path(sys::path::parent_path(Tool));
  sys::path::append(Path, Relative);
  return std::string(Path);
}

StringRef clangPath() { return DEADBYTE_CLANG; }

} // namespace deadbyte
