// Walks a YAML document against the shape that its reader expects, and stops at
// the first thing that does not fit. After that every call does nothing.
#ifndef DEADBYTE_COMMON_STRICTYAML_H
#define DEADBYTE_COMMON_STRICTYAML_H

#include "llvm/Support/Error.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Support/YAMLParser.h"

namespace deadbyte {

constexpr size_t MaxYamlBytes = size_t{1} << 20;

class StrictYaml {
public:
  using Node = llvm::yaml::Node;
  using Visitor = llvm::function_ref<void(Node &)>;
  struct Key {
    llvm::StringRef Name;
    Visitor Read;
  };

  /// Whole must outlive this.
  StrictYaml(llvm::StringRef Whole, llvm::StringRef Path);

  /// Visits the root of the only document, and returns the first error, as
  /// "Path:line:column: cause". Nodes can be visited only once, and in order.
  llvm::Error read(Visitor Root);

  /// Nothing at all counts as an empty mapping.
  void mapping(Node &Value, llvm::ArrayRef<Key> Keys);
  /// A single scalar counts as a list of one, and nothing as an empty list.
  void list(Node &Value, Visitor Item);
  /// Trimmed, and never empty unless that was reported.
  std::string text(Node &Value);
  std::string choice(Node &Value, llvm::ArrayRef<llvm::StringRef> Choices);
  uint64_t number(Node &Value);
  bool flag(Node &Value);

  /// "file:line".
  std::string originOf(const Node &Value) const;
  void fail(const Node &At, const llvm::Twine &Cause);
  bool failed() const { return !FirstError.empty(); }

private:
  void failAt(llvm::SMLoc At, const llvm::Twine &Cause);
  void failShape(Node &Value, llvm::StringRef Wanted);

  llvm::StringRef Text;
  std::string Path;
  llvm::SourceMgr Sources;
  llvm::yaml::Stream Stream;
  /// The key being read, which is blamed for a value that is missing.
  Node *CurrentKey = nullptr;
  std::string CurrentName;
  std::string FirstError;
};

} // namespace deadbyte

#endif
