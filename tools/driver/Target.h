// A Target is a machine that this copy of deadbyte has a runtime for. Its
// folder holds that runtime and the compiler arguments that go with it.
#ifndef DEADBYTE_TOOLS_DRIVER_TARGET_H
#define DEADBYTE_TOOLS_DRIVER_TARGET_H

#include "llvm/Support/Error.h"

#include <string>
#include <vector>

namespace deadbyte {

using Arguments = std::vector<std::string>;

class Target {
public:
  /// The target that a triple names in any spelling; this machine for "".
  static llvm::Expected<Target> find(llvm::StringRef Name);

  /// Fails when a file that the arguments need is missing.
  llvm::Expected<Arguments> arguments(bool ToCompile, bool ToLink) const;
  std::string configFile() const { return Folder + "/deadbyte.cfg"; }
  const std::string &folder() const { return Folder; }

private:
  explicit Target(std::string Folder) : Folder(std::move(Folder)) {}

  std::string Folder;
};

} // namespace deadbyte

#endif
