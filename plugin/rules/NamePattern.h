// A source name as rules write it: qualified as far as needed, or from the top
// if it starts with `::`, and with `*` and `?` as wildcards. Template arguments
// count for nothing.
#ifndef DEADBYTE_PLUGIN_RULES_NAMEPATTERN_H
#define DEADBYTE_PLUGIN_RULES_NAMEPATTERN_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/GlobPattern.h"
#include <memory>

namespace deadbyte {

class NamePattern {
public:
  static llvm::Expected<NamePattern> parse(llvm::StringRef Text);

  /// The unqualified name, or nothing if that has a wildcard.
  llvm::StringRef lastName() const { return LastName; }
  bool isQualified() const { return IsAnchored || Parts.size() > 1; }
  bool matchesLast(llvm::StringRef Name) const {
    return Parts.back().match(Name);
  }
  /// Names go from the outermost scope to the declaration's own.
  bool matches(llvm::ArrayRef<std::string> Names) const;

private:
  /// The globs point into this.
  std::shared_ptr<std::string> Storage;
  std::vector<llvm::GlobPattern> Parts;
  std::string LastName;
  bool IsAnchored = false;
};

} // namespace deadbyte

#endif
