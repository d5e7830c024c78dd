// A retain is for a statement near it that keeps the pointer. Each statement
// serves the retains of one line only.
#ifndef DEADBYTE_PLUGIN_HOOKS_REFKEEPINGS_H
#define DEADBYTE_PLUGIN_HOOKS_REFKEEPINGS_H

#include "llvm/IR/Instruction.h"

namespace deadbyte {

constexpr unsigned NearLines = 5;

struct Keeping {
  const llvm::Instruction *At;
  /// The line of the retain that it serves, or 0.
  unsigned RetainLine = 0;
};

/// How well a statement suits a retain. Nearness decides between equals.
enum class Fit : uint8_t { Good, Poor, None };

/// Takes the best of some kind of Keeping for Retain, or returns null.
template <typename Statement, typename Judge>
Statement *claimKeeping(std::vector<Statement> &All,
                        const llvm::Instruction &Retain, Judge FitOf,
                        unsigned Reach = NearLines) {
  const unsigned Line = Retain.getDebugLoc().getLine();
  Statement *Best = nullptr;
  std::pair<Fit, unsigned> BestRank = {Fit::None, 0};
  for (Statement &Next : All) {
    unsigned Distance =
        llvm::AbsoluteDifference(Next.At->getDebugLoc().getLine(), Line);
    if (Distance > Reach || (Next.RetainLine && Next.RetainLine != Line))
      continue;
    if (std::pair Rank(FitOf(Next), Distance); Rank < BestRank) {
      Best = &Next;
      BestRank = Rank;
    }
  }
  if (Best)
    Best->RetainLine = Line;
  return Best;
}

} // namespace deadbyte

#endif
