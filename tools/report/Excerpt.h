// A source line made fit to print, and where under it the caret goes.
#ifndef DEADBYTE_TOOLS_REPORT_EXCERPT_H
#define DEADBYTE_TOOLS_REPORT_EXCERPT_H

#include "llvm/ADT/StringRef.h"
#include <string>

namespace deadbyte {

struct Excerpt {
  std::string Text;
  size_t CaretIndent = 0; ///< In terminal columns.
};

/// Expands tabs, and cuts a very long line down to the part round Column, which
/// counts bytes from 1.
Excerpt makeExcerpt(llvm::StringRef Line, unsigned Column);

} // namespace deadbyte

#endif
