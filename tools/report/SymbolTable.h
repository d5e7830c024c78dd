// Names the symbol at an address. LLVM's symbolizer first checks and sorts
// every symbol, which with 400,000 of them makes one report over ten times as
// slow. This sorts them only once there have been many lookups.
#ifndef DEADBYTE_TOOLS_REPORT_SYMBOLTABLE_H
#define DEADBYTE_TOOLS_REPORT_SYMBOLTABLE_H

#include "llvm/ADT/StringRef.h"
#include <compare>
#include <vector>

namespace llvm::object {
class ObjectFile;
} // namespace llvm::object

namespace deadbyte {

class SymbolTable {
public:
  /// Object must outlive the table. A damaged table is an empty one.
  explicit SymbolTable(const llvm::object::ObjectFile &Object);

  /// The last symbol that starts at or before Address, unless it ends before
  /// it; otherwise "". Of aliases, the largest and then the last is chosen.
  llvm::StringRef nameAt(uint64_t Address);

private:
  struct Symbol {
    uint64_t Start;
    uint64_t Size;
    uint32_t Index;
    uint32_t NameOffset;

    auto operator<=>(const Symbol &) const = default;
  };

  template <typename ElfObject> void read(const ElfObject &Object);
  const Symbol *lastUpTo(uint64_t Address);

  std::vector<Symbol> Symbols;
  const char *Strings = nullptr;
  uint64_t Lookups = 0;
};

} // namespace deadbyte

#endif
