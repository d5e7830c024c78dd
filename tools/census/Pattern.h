// The globs by which a policy names programs and stack frames.
#ifndef DEADBYTE_TOOLS_CENSUS_PATTERN_H
#define DEADBYTE_TOOLS_CENSUS_PATTERN_H

#include "tools/report/Frame.h"
#include "llvm/Support/GlobPattern.h"
#include <memory>

namespace deadbyte {

/// A glob that owns its text, to which llvm::GlobPattern only refers.
class Glob {
public:
  static llvm::Expected<Glob> create(std::string Text);
  bool matches(llvm::StringRef Subject) const {
    return Compiled.match(Subject);
  }

private:
  std::shared_ptr<const std::string> Text;
  llvm::GlobPattern Compiled;
};

/// Matches the path of an executable. One that is not absolute matches the
/// path's last components.
class ProgramPattern {
public:
  static llvm::Expected<ProgramPattern> create(llvm::StringRef Text);
  bool matches(llvm::StringRef Path) const;
  bool matchesEverything() const;
  const std::string &text() const { return Text; }

private:
  std::string Text;
  /// Where Text leads on this machine, if it is a path through a link.
  std::string Resolved;
  Glob Compiled;
};

/// Matches a frame by its function, its file, file:line or its module.
class FramePattern {
public:
  static llvm::Expected<FramePattern> create(llvm::StringRef Text);
  bool matches(const Frame &Subject) const;
  /// True for main, malloc and the like, which nearly all stacks have.
  bool matchesEverything() const;

private:
  std::string Text;
  Glob Compiled;
};

/// A pattern that matches only Literal.
std::string escapeGlob(llvm::StringRef Literal);

} // namespace deadbyte

#endif
