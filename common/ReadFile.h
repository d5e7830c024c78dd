// Reads a whole file, pipe or device, up to a limit.
#ifndef DEADBYTE_COMMON_READFILE_H
#define DEADBYTE_COMMON_READFILE_H

#include "llvm/Support/Error.h"

namespace deadbyte {

/// "1 MiB", "2 GiB".
std::string describeLimit(size_t Bytes);

/// Path "-" is standard input. Fails, with the file's name, as soon as it is
/// known to have more than MaxBytes.
llvm::Expected<std::string> readFile(llvm::StringRef Path, size_t MaxBytes);

/// How messages name a file that readFile is given.
inline llvm::StringRef nameOfInput(llvm::StringRef Path) {
  return Path == "-" ? "<stdin>" : Path;
}

inline llvm::StringRef withoutByteOrderMark(llvm::StringRef Text) {
  Text.consume_front("\xEF\xBB\xBF");
  return Text;
}

} // namespace deadbyte

#endif
