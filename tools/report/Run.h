// A whole run as the writers show it: who ran, what was found, and the verdict.
#ifndef DEADBYTE_TOOLS_REPORT_RUN_H
#define DEADBYTE_TOOLS_REPORT_RUN_H

#include "tools/report/Finding.h"
#include "llvm/ADT/StringMap.h"

namespace deadbyte {

struct Run {
  struct Process {
    uint64_t Pid = 0;
    /// An index into Processes, lower than this one's own; none for a root.
    std::optional<size_t> Parent;
    std::string Command;
    std::string Outcome; ///< Such as "exited 0" or "vanished".
    bool Checked = false;
    bool Failed = false;
  };
  /// The occurrences of one fault that have the same owner.
  struct Group {
    Finding Example;
    uint64_t Count = 0;
    std::vector<uint64_t> Pids;
    /// The allowance that covers them. Without one they fail the run.
    std::string Owner;
    std::string OwnerReason;
  };
  /// A cause of failure other than an unowned finding.
  struct Problem {
    std::string Rule; ///< A short fixed name, such as "stale-allowance".
    std::string Message;
  };

  std::string Command;
  std::vector<Process> Processes;
  std::vector<Group> Groups;
  std::vector<Problem> Problems;
  bool PossibleLeaksFail = false; ///< Whether they too need an owner.
  bool Passed = true;
  std::string Cause; ///< The verdict's cause in one sentence.
  /// The pairs of the CENSUS line, in order.
  std::vector<std::pair<std::string, uint64_t>> Counters;

  /// Counts a finding in its group, which is made if need be. Each note is a
  /// group of its own. The reference lasts until the next call.
  Group &add(Finding Found, llvm::StringRef Owner = "");
  /// Whether a group is a finding that needs an owner and has none.
  bool fails(const Group &Counted) const;

private:
  llvm::StringMap<size_t> GroupIndex;
};

} // namespace deadbyte

#endif
