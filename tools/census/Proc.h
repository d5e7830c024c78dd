// What /proc says about another process.
#ifndef DEADBYTE_TOOLS_CENSUS_PROC_H
#define DEADBYTE_TOOLS_CENSUS_PROC_H

#include "llvm/Support/JSON.h"
#include <optional>
#include <string>
#include <vector>

namespace deadbyte {

/// "/proc/PID/Entry".
std::string procPath(int Pid, const llvm::Twine &Entry);
/// Where a link leads, or "".
std::string readLink(const std::string &Path);

struct ProcessStatus {
  /// As this process sees them.
  int Pid = 0;
  int Parent = 0;
  /// As the process sees itself, which differs in a pid namespace.
  uint64_t OwnPid = 0;
  std::string Name;
  bool IsZombie = false;
  bool NoNewPrivileges = false;

  /// The status of the process that a thread belongs to.
  static std::optional<ProcessStatus> of(int Thread);
  /// The fields by which records name it: pid, namespace and birth.
  llvm::json::Object identity() const;
  /// The same, and its program and arguments.
  llvm::json::Object description() const;
};

/// False for a fork or a thread that still runs the program it was made in.
bool hasCalledExec(int Thread);

/// All processes below this one, each after its parent.
std::vector<ProcessStatus> listDescendants();

/// Whether /proc is mounted, and numbers processes as this one does.
bool isProcUsable();

/// The "arguments" of a record, from words that each end in a zero.
llvm::json::Array argumentsFrom(llvm::StringRef Words);
llvm::json::Array argumentsOf(llvm::ArrayRef<std::string> Command);

} // namespace deadbyte

#endif
