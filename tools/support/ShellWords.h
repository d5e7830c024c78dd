// Words on their way through a shell or to exec.
#ifndef DEADBYTE_TOOLS_SUPPORT_SHELLWORDS_H
#define DEADBYTE_TOOLS_SUPPORT_SHELLWORDS_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"

#include <string>

namespace deadbyte {

/// Whether a word passes unchanged through a shell and through make.
bool isPlainWord(llvm::StringRef Word);

/// What a shell reads back as Word, and nothing more.
std::string shellQuoted(llvm::StringRef Word);

/// Replaces this process with a command, which is looked for in PATH. Returns
/// only if that fails.
std::error_code execute(llvm::ArrayRef<std::string> Command);

/// A shell splits the output of a command at spaces and honours no quotes in
/// it. Writes Words to a file that only this user can change, and returns its
/// path, which is a plain word. The same words always give the same file.
llvm::Expected<std::string>
writeResponseFile(llvm::ArrayRef<std::string> Words);

} // namespace deadbyte

#endif
