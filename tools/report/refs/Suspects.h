// Ranks the lines that may have made an object's count wrong.
#ifndef DEADBYTE_TOOLS_REPORT_REFS_SUSPECTS_H
#define DEADBYTE_TOOLS_REPORT_REFS_SUSPECTS_H

#include "tools/report/refs/Balance.h"

namespace deadbyte {

/// A count that is too low is blamed on releases, and one too high on retains.
enum class Imbalance : int8_t { TooLow = -1, TooHigh = 1 };

constexpr size_t MaxSuspects = 5;

/// The sites of one source line.
struct SuspectLine {
  std::vector<size_t> Sites;
  std::string Reason;
  double Score = 0;
};

struct Diagnosis {
  std::vector<SuspectLine> Suspects; ///< Likeliest first.
  /// How many of the first suspects the evidence cannot tell apart.
  size_t Tied = 0;
  /// How many have something against them, beyond being candidates.
  size_t Accused = 0;
  /// How many come before the rest, which all seem to balance.
  size_t Unbalanced = 0;
};

Diagnosis diagnose(const Counted &Object, const Balance &Folded,
                   Imbalance Wrong);

} // namespace deadbyte

#endif
