// Text that the plugin writes and the tool reads, made the same way in both.
#ifndef DEADBYTE_COMMON_TEXT_H
#define DEADBYTE_COMMON_TEXT_H

#include "llvm/ADT/StringRef.h"

namespace deadbyte {

/// Text with any bytes that are not UTF-8 replaced.
std::string validUtf8(llvm::StringRef Text);

/// "Cache::find" for the symbol of that function. Empty for a symbol that is
/// not mangled, or not a function's.
std::string qualifiedNameOf(llvm::StringRef Symbol);

} // namespace deadbyte

#endif
