// The facts of one run, put together from its records: which programs ran, in
// which processes, what each found and how each ended. It judges nothing.
#ifndef DEADBYTE_TOOLS_CENSUS_LEDGER_H
#define DEADBYTE_TOOLS_CENSUS_LEDGER_H

#include "tools/report/Finding.h"
#include <map>

namespace deadbyte {

/// An exit status or a signal; neither if the end was not seen.
struct Exit {
  std::optional<uint64_t> Status;
  uint64_t Signal = 0;

  /// "exited 3", "died of SIGKILL" or "".
  std::string str() const;
};

/// Pids repeat, and differ between namespaces. 0 stands for unknown.
struct Identity {
  uint64_t Pid = 0;
  uint64_t Namespace = 0;
  uint64_t Birth = 0;

  bool mayBe(const Identity &Other) const;
};

/// One program in one process, from a fork or an exec to the next exec or the
/// end.
struct Image {
  enum class Phase : unsigned char { Running, HandedOver, Ended, Survived };
  struct SwitchedOff {
    std::string Check;
    std::string Why;
  };

  Identity Who;
  /// The image that started it or was replaced by it; an earlier one.
  std::optional<size_t> Parent;
  /// The first image of the same process.
  size_t First = 0;
  std::string Program;
  std::string Command;
  std::string CalledAs;

  /// The number in its records; 0 if it sent none and so was not checked.
  uint64_t Number = 0;
  bool Instrumented = false;
  bool Preloaded = false;
  /// Its file is instrumented, or --preload names it, so it should have sent
  /// records.
  bool Awaited = false;
  /// --preload names it, but it is static, setuid or for another C library.
  bool BeyondPreload = false;
  /// It is setuid, and the census kept it from gaining privileges.
  bool Demoted = false;

  Phase State = Phase::Running;
  Exit End;
  uint64_t Allocations = 0;
  /// Its own count of findings, and how many had been read when that came.
  uint64_t FindingsClaimed = 0;
  uint64_t FindingsAtClaim = 0;
  std::vector<Finding> Findings;
  std::vector<SwitchedOff> Off;
  /// What the policy of a nested census owned: item to allowance.
  std::map<std::string, std::string> OwnedWithin;

  bool isChecked() const { return Number != 0; }
};

/// A rule of the user's own, over all the modules that were built with it.
struct RuleUse {
  bool Matched = false;
  bool IsMacro = false;
};

struct Ledger {
  std::string Origin;
  std::string Command;
  std::string PolicyPath;
  std::string PolicyText;
  /// The patterns of --preload, and whether each named a checked program.
  std::map<std::string, bool> PreloadPatterns;
  /// Whether every exec was seen.
  bool Watched = false;
  /// The file that holds the command's output, if that was kept.
  std::string OutputPath;

  Exit End;
  /// Why the run was cut short, or "".
  std::string Stopped;

  std::vector<Image> Images;
  std::vector<Finding> Notes;
  std::map<std::string, uint64_t> Counters;
  /// By the rule's place and name.
  std::map<std::pair<std::string, std::string>, RuleUse> Rules;
  /// Records that are torn, missing or make no sense.
  std::vector<std::string> Damage;
};

Ledger parseLedger(llvm::StringRef Records, llvm::StringRef Directory,
                   Symbolizer &Symbols);
/// Reads the records of a saved run. Fails only if the file cannot be read at
/// all.
llvm::Expected<Ledger> readLedger(llvm::StringRef Directory,
                                  Symbolizer &Symbols);

/// The files of a run's directory.
constexpr llvm::StringLiteral RecordsFile = "records.jsonl";
constexpr llvm::StringLiteral OutputFile = "output.log";
constexpr llvm::StringLiteral SymbolsFolder = "symbols";

} // namespace deadbyte

#endif
