// A shell splits the output of `deadbyte flags` at spaces and honours no quotes
// in it. Arguments that would not survive that travel in a response file.
#ifndef DEADBYTE_TOOLS_DRIVER_SHELLWORDS_H
#define DEADBYTE_TOOLS_DRIVER_SHELLWORDS_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"

#include <string>

namespace deadbyte {

/// Whether a word passes unchanged through a shell and through make.
bool isPlainWord(llvm::StringRef Word);

/// Writes Words to a file that only this user can change, and returns its path,
/// which is a plain word. The same words always give the same file.
llvm::Expected<std::string>
writeResponseFile(llvm::ArrayRef<std::string> Words);

} // namespace deadbyte

#endif
