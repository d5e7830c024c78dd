// What a clang command line asks for, as far as the wrappers need to know. It
// is read with clang's own option table, so no argument is misjudged.
#ifndef DEADBYTE_TOOLS_WRAPPER_INVOCATION_H
#define DEADBYTE_TOOLS_WRAPPER_INVOCATION_H

#include "llvm/ADT/ArrayRef.h"

#include <string>
#include <vector>

namespace deadbyte {

struct Invocation {
  /// What to pass on. A response file that can be read only once is expanded.
  std::vector<std::string> Words;
  /// With options such as -m32 and -mcpu taken into account.
  std::string Triple;
  /// It makes a program or a shared library.
  bool Links = false;
  /// The linker is gold or mold, which record no path for a shared library.
  bool NeedsRunPath = false;
};

Invocation readInvocation(llvm::ArrayRef<const char *> Words);

} // namespace deadbyte

#endif
