// Describes the programs that start, whether or not they will be checked.
#ifndef DEADBYTE_TOOLS_CENSUS_LAUNCH_H
#define DEADBYTE_TOOLS_CENSUS_LAUNCH_H

#include "abi/CensusToken.h"
#include "tools/census/Proc.h"
#include <map>

namespace deadbyte {

class LaunchReporter {
public:
  LaunchReporter(Mailbox &Own, CensusToken Token) : Own(Own), Token(Token) {}

  /// Sends a "launch" record to the innermost census around a thread that
  /// stands still, at its program's start or at an exit that may be its
  /// loader's.
  void reportRunning(int Thread, bool Exiting);
  /// The same for a command that this process is about to exec.
  void reportOwn(llvm::ArrayRef<std::string> Command);

private:
  struct Executable {
    bool Instrumented = false;
    /// Not known for a script.
    std::optional<bool> Preloadable;
    bool Privileged = false;
  };

  void describeFile(const std::string &Path, const ProcessStatus &Caller,
                    llvm::json::Object &Fields);
  void send(const ProcessStatus &Caller, llvm::json::Object Fields);
  const Executable &inspect(const std::string &Path, const struct stat &File);
  CensusToken walkAncestors(const ProcessStatus &Caller,
                            llvm::json::Object &Fields);

  Mailbox &Own;
  const CensusToken Token;
  /// By device, inode and time of change.
  std::map<std::tuple<dev_t, ino_t, time_t, long>, Executable> Inspected;
  /// The pid that each process which has launched knows itself by.
  std::map<int, uint64_t> Launched;
};

} // namespace deadbyte

#endif
