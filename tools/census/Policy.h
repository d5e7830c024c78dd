// What a census tolerates and what it demands, as read from a policy file.
#ifndef DEADBYTE_TOOLS_CENSUS_POLICY_H
#define DEADBYTE_TOOLS_CENSUS_POLICY_H

#include "tools/census/Pattern.h"
#include <optional>

namespace deadbyte {

struct Allowance {
  std::string Name;
  std::string Reason;
  std::string Origin; ///< "file:line", for messages.
  /// Either this or Frames is set.
  std::optional<ProgramPattern> Tool;
  std::vector<FramePattern> Frames;
  /// What it covers: kinds of finding, switched-off checks, ways to die.
  std::vector<std::string> Kinds;
  std::vector<std::string> Off;
  std::vector<std::string> Expect;
  uint64_t MaxCount = UINT64_MAX;
  uint64_t MaxBytes = UINT64_MAX;
  bool Optional = false;
};

struct CounterDemand {
  std::string Name;
  uint64_t Minimum = 0;
  /// A valid regular expression over lines of output, or empty.
  std::string Pattern;
};

struct Policy {
  /// The file as it was read, to be saved with a run.
  std::string Path;
  std::string Text;

  bool HardZero = true;
  bool OwnPossibleLeaks = false;
  std::vector<Allowance> Allowances;

  std::vector<ProgramPattern> InstrumentedPrograms;
  std::vector<ProgramPattern> CheckedPrograms;
  uint64_t MinProcesses = 0;
  uint64_t MinAllocations = 0;
  std::vector<CounterDemand> Counters;

  bool readsOutput() const;
};

/// Errors start with "Path:line:column: ".
llvm::Expected<Policy> parsePolicy(llvm::StringRef Text, llvm::StringRef Path);
llvm::Expected<Policy> readPolicy(llvm::StringRef Path);

} // namespace deadbyte

#endif
