// Reads the -fplugin-arg-deadbyte- arguments, and the files that they name.
#ifndef DEADBYTE_PLUGIN_RULES_ARGUMENTS_H
#define DEADBYTE_PLUGIN_RULES_ARGUMENTS_H

#include "plugin/rules/Bindings.h"
#include "llvm/ADT/ArrayRef.h"

namespace deadbyte {

struct Request {
  Rules Written;
  /// Holds what does not depend on the source file.
  Bindings Bound;
  /// The files that were read, on which the object file therefore depends.
  std::vector<std::string> Inputs;
  /// A hash of the text of the rules.
  uint64_t Digest = 0;
};

llvm::Expected<Request> readArguments(llvm::ArrayRef<std::string> Arguments,
                                      llvm::StringRef PresetFolder, bool IsCxx);

} // namespace deadbyte

#endif
