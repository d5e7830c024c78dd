// A Command is one subcommand of `deadbyte`. Defining one at namespace scope
// adds it to the tool, and its options name it with cl::sub.
#ifndef DEADBYTE_TOOLS_SUPPORT_COMMAND_H
#define DEADBYTE_TOOLS_SUPPORT_COMMAND_H

#include "llvm/Support/CommandLine.h"
#include "llvm/Support/Error.h"

namespace deadbyte {

/// The exit status for bad usage or bad input.
constexpr int UsageStatus = 2;

class Command : public llvm::cl::SubCommand {
public:
  /// Runs once the options are parsed and gives the exit status. An error is
  /// printed, and exits with UsageStatus.
  using Action = llvm::Expected<int> (*)();

  /// Examples holds indented lines, which end the command's --help.
  Command(llvm::StringRef Name, llvm::StringRef Summary,
          llvm::StringRef Examples, Action Run, bool TakesCommand = false);

  /// The command of that name, or null.
  static Command *find(llvm::StringRef Name);

  const llvm::StringRef Examples;
  const Action Run;
  /// Whether the arguments from `--` on are another program's, and so must not
  /// be read as options or response files.
  const bool TakesCommand;
  llvm::ArrayRef<char *> Verbatim;

private:
  static inline Command *Last = nullptr;
  Command *const Previous;
};

} // namespace deadbyte

#endif
