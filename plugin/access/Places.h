// Splits addresses into a constant and the rest, so that those of p[i] and
// p[i + 1] are seen to be neighbours.
#ifndef DEADBYTE_PLUGIN_ACCESS_PLACES_H
#define DEADBYTE_PLUGIN_ACCESS_PLACES_H

#include "llvm/IR/DataLayout.h"
#include "llvm/IR/Value.h"
#include <set>

namespace deadbyte {

struct Place {
  /// The same for addresses that differ by a constant. For a pointer that is no
  /// sum, it is that pointer.
  const void *Base = nullptr;
  int64_t Offset = 0;
};

class PlaceFinder {
public:
  explicit PlaceFinder(const llvm::DataLayout &Layout) : Layout(Layout) {}

  Place placeOf(const llvm::Value *Address);
  /// Whether the arithmetic that leads to Address can be seen to break an
  /// alignment, as in `*(int *)(Bytes + I)`.
  bool mayBeMisaligned(const llvm::Value *Address, llvm::Align Claimed,
                       unsigned Depth = 0) const;

private:
  /// A value, how it is extended, and what it is multiplied by.
  using Term = std::tuple<const llvm::Value *, unsigned, uint64_t>;
  struct Sum {
    const llvm::Value *Root;
    uint64_t Constant = 0;
    std::vector<Term> Terms;
  };

  Sum sumOf(const llvm::Value *Address) const;

  const llvm::DataLayout &Layout;
  std::set<std::vector<Term>> Bases;
};

} // namespace deadbyte

#endif
