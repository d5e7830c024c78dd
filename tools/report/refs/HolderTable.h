// The table of abi/RefTable.h: the variables and fields of one module that hold
// references, and the retains and releases that fill and empty them.
#ifndef DEADBYTE_TOOLS_REPORT_REFS_HOLDERTABLE_H
#define DEADBYTE_TOOLS_REPORT_REFS_HOLDERTABLE_H

#include "tools/report/Frame.h"
#include "llvm/ADT/SmallPtrSet.h"
#include "llvm/ADT/StringSet.h"
#include <deque>
#include <map>
#include <set>

namespace llvm::json {
class Value;
} // namespace llvm::json

namespace deadbyte {

struct Holder {
  /// A struct's or a global's. Empty for what belongs to one function.
  std::string Name;
  uint64_t StructSize = 0; ///< 0 unless it is a field.
  /// The sizes of the structs that begin with that one, as derived ones do.
  std::vector<uint64_t> OuterSizes;
  uint64_t Offset = 0;
  uint64_t Bytes = 0; ///< A field may be an array or a struct.
  /// It leads to an array or a list, which is what holds the references.
  bool IsContainer = false;
  /// Whether some retain is known to fill it.
  bool IsRetained = false;
  /// A function that steals references keeps them here.
  bool IsGiven = false;
  std::vector<const Frame *> Stores;
  std::vector<const Frame *> Mentions;
  /// The lines that make it lead to another array or list.
  std::vector<const Frame *> Installs;
  /// The lines that release what was read from it.
  std::vector<const Frame *> Releases;
  /// For a field, the containers that have its struct as their element.
  llvm::SmallPtrSet<const Holder *, 2> Containers;

  /// "conn_open conn.c:13", or a choice of two; empty if there are more.
  std::string keepers() const;
  bool isLocal() const { return Name.empty() && !IsContainer; }
  /// Whether references of many kinds pass through it, as through an
  /// interpreter's values. Releases is then cut short.
  bool isCommon() const {
    return Releases.size() > 12 || Containers.size() > 1;
  }
};

class HolderTable {
public:
  struct Change {
    std::string Scheme;
    bool Takes = false;
    /// The retain or release, and the calls that passed its object in.
    Stack Frames;
    std::vector<const Holder *> Holders;
    /// The functions from which a release borrows its object, or to which an
    /// earlier line gives it; or empty.
    std::string Lender;
    std::string Stealer;
  };

  /// The table is only evidence, so a part that is damaged is left out.
  explicit HolderTable(llvm::StringRef Section);
  HolderTable(const HolderTable &) = delete;
  HolderTable &operator=(const HolderTable &) = delete;

  const std::vector<Change> &changes() const { return Changes; }
  /// The rows for a retain or release that has this stack.
  std::vector<const Change *> changesAt(bool Takes, const Stack &Frames) const;
  /// The container that the function goes on to install, after this line of it
  /// has allocated a block; or null.
  const Holder *containerAfter(const Frame &Allocation) const;
  /// Whether a class is one pointer, which its destructor releases.
  bool isSmartPointer(llvm::StringRef Class) const {
    return SmartPointers.contains(Class);
  }
  /// Whether a function only passes a retain or a release on.
  bool isWrapper(const Frame &In) const {
    return Wrappers.count({In.Function, In.File});
  }

private:
  void readUnit(const llvm::json::Value &Value);

  std::deque<Frame> Lines;
  std::deque<Holder> Holders;
  std::map<std::tuple<std::string, uint64_t, uint64_t>, Holder *> Named;
  std::vector<Change> Changes;
  /// From the number of a change's innermost line to its index.
  std::multimap<unsigned, size_t> ByLine;
  /// By the function and line that install them.
  std::map<std::pair<llvm::StringRef, unsigned>, const Holder *> Installed;
  llvm::StringSet<> SmartPointers;
  /// By name and file.
  std::set<std::pair<llvm::StringRef, llvm::StringRef>> Wrappers;
};

bool isSameLine(const Frame *A, const Frame *B);
bool hasLine(llvm::ArrayRef<const Frame *> Lines, const Frame *Wanted);

} // namespace deadbyte

#endif
