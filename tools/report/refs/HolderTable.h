// The table of abi/RefTable.h: the variables and fields of one module that hold
// references, and the retains and releases that fill and empty them.
#ifndef DEADBYTE_TOOLS_REPORT_REFS_HOLDERTABLE_H
#define DEADBYTE_TOOLS_REPORT_REFS_HOLDERTABLE_H

#include "tools/report/Frame.h"
#include "llvm/ADT/StringRef.h"
#include <deque>
#include <map>

namespace llvm::json {
class Value;
} // namespace llvm::json

namespace deadbyte {

struct Holder {
  /// A struct's or a global's. Empty for what belongs to one function.
  std::string Name;
  uint64_t StructSize = 0; ///< 0 unless it is a field.
  uint64_t Offset = 0;
  uint64_t Bytes = 0; ///< A field may be an array or a struct.
  /// It leads to an array or a list, which is what holds the references.
  bool IsContainer = false;
  /// Whether some retain is known to fill it.
  bool IsRetained = false;
  std::vector<const Frame *> Stores;
  std::vector<const Frame *> Mentions;
  /// The lines that release what was read from it.
  std::vector<const Frame *> Releases;

  bool isLocal() const { return Name.empty() && !IsContainer; }
  /// False for one that nearly every reference passes through, such as an
  /// interpreter's value.
  bool isTelling() const { return Releases.size() <= 12; }
};

class HolderTable {
public:
  struct Change {
    bool Takes = false;
    /// The retain or release, and the calls that passed its object in.
    Stack Frames;
    std::vector<const Holder *> Holders;
  };

  /// The table is only evidence, so a part that is damaged is left out.
  explicit HolderTable(llvm::StringRef Section);
  HolderTable(const HolderTable &) = delete;
  HolderTable &operator=(const HolderTable &) = delete;

  const std::vector<Change> &changes() const { return Changes; }
  /// Adds the holders that a retain or release with this stack acts on.
  void addHolders(bool Takes, const Stack &Frames,
                  std::vector<const Holder *> &Into) const;

private:
  void readUnit(const llvm::json::Value &Value);

  std::deque<Frame> Lines;
  std::deque<Holder> Holders;
  std::map<std::tuple<std::string, uint64_t, uint64_t>, Holder *> Named;
  std::vector<Change> Changes;
  /// From the number of a change's innermost line to its index.
  std::multimap<unsigned, size_t> ByLine;
};

bool isSameLine(const Frame *A, const Frame *B);
bool hasLine(llvm::ArrayRef<const Frame *> Lines, const Frame *Wanted);

} // namespace deadbyte

#endif
