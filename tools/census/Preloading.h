// Sets up the environment for --preload; see abi/Preload.h.
#ifndef DEADBYTE_TOOLS_CENSUS_PRELOADING_H
#define DEADBYTE_TOOLS_CENSUS_PRELOADING_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"

namespace deadbyte {

class Preloading {
public:
  /// Changes this process's environment, for its children to inherit, so it
  /// must be called before there are threads.
  llvm::Error enable(llvm::ArrayRef<std::string> Patterns);
  ~Preloading();

private:
  llvm::Expected<std::string> loadableFolder();

  /// A temporary link to the libraries, if their own path will not do.
  std::string Link;
};

} // namespace deadbyte

#endif
