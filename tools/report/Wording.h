// The phrases that more than one writer uses.
#ifndef DEADBYTE_TOOLS_REPORT_WORDING_H
#define DEADBYTE_TOOLS_REPORT_WORDING_H

#include "common/Text.h"
#include "tools/report/Run.h"

namespace deadbyte {

/// Valid UTF-8 with no control characters, so that a program's text can neither
/// steer a terminal nor break XML. Newlines stay only if KeepLines is set.
std::string printable(llvm::StringRef Text, bool KeepLines = false);
/// Printable text with its lines, escaped for HTML and XML.
std::string escaped(llvm::StringRef Text);

/// The first Most bytes, and "..." if there are more.
std::string abridged(llvm::StringRef Text, size_t Most);
/// "1 block", "2 blocks".
std::string counted(uint64_t Count, llvm::StringRef Noun);
/// "thread main", "thread 2".
std::string threadName(uint64_t Thread);
/// Path from the current directory down, or nothing if it lies elsewhere.
std::optional<llvm::StringRef> belowCurrentDirectory(llvm::StringRef Path);

/// "use-after-free", or "note".
llvm::StringRef kindName(const Finding &Found);
/// "use-after-free in main cache.c:31".
std::string title(const Finding &Found);
/// "show drops a reference that it never took, at cache.c:22".
std::string describe(const RefStory::Suspect &Suspect);
/// The text report of a group, without colour.
std::string plainText(const Run::Group &Group);

/// A stack that a finding has besides that of the faulty call.
struct StackRole {
  std::string Name; ///< "freed by", "allocated by".
  const Event *What;
};
llvm::SmallVector<StackRole, 2> blockRoles(const Finding &Found);

} // namespace deadbyte

#endif
