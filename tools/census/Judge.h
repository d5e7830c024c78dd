// Applies the six laws of the census to the facts of one or more runs.
#ifndef DEADBYTE_TOOLS_CENSUS_JUDGE_H
#define DEADBYTE_TOOLS_CENSUS_JUDGE_H

#include "tools/census/Ledger.h"
#include "tools/census/Policy.h"
#include "tools/report/Run.h"
#include <set>

namespace deadbyte {

/// The exit status for a census that fails.
constexpr int CensusFailedStatus = 1;

struct Verdict {
  /// What an allowance owned, for a census that this one is nested in.
  struct Owned {
    uint64_t Process;
    std::string Item;
    std::string Allowance;
  };

  Run Whole;
  /// The allowances that would own what is unowned, as YAML.
  std::string Suggestions;
  /// Things to know that do not decide the verdict.
  std::set<std::string> Remarks;
  std::vector<Owned> Ownership;

  /// Fails the run for a fault of the tool's own, after it was judged.
  void overrule(std::string Rule, std::string Message);
};

/// A Shard is a part of the tests, so it is not held to the demands that only
/// the whole can meet: minimums, used allowances and used rules.
enum class Extent : unsigned char { Whole, Shard };

Verdict judge(llvm::ArrayRef<Ledger> Runs, const Policy &Rules, Extent Judged);

} // namespace deadbyte

#endif
