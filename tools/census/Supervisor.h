// Waits for the command and all its descendants, passes signals on to it, and
// ends those that outstay the run.
#ifndef DEADBYTE_TOOLS_CENSUS_SUPERVISOR_H
#define DEADBYTE_TOOLS_CENSUS_SUPERVISOR_H

#include "tools/census/Child.h"
#include "tools/census/Ledger.h"
#include "tools/census/Standby.h"
#include <chrono>
#include <set>

namespace deadbyte {

class Supervisor {
public:
  using Seconds = std::chrono::duration<double>;

  struct Outcome {
    Exit End;
    /// Why the run was cut short, or "".
    std::string Stopped;
    /// The command died of a Ctrl-C that reached this process too.
    bool Interrupted = false;
  };

  /// Makes this process adopt the orphans of the children that it starts next.
  Supervisor(const InheritedState &State, Mailbox &Box);

  Outcome wait(const Child &Command, Standby &Beside,
               std::optional<Seconds> Timeout);

private:
  using Moment = std::chrono::time_point<std::chrono::steady_clock, Seconds>;

  bool reap();
  void recordEnd(const siginfo_t &Dead);
  std::vector<ProcessStatus> members() const;
  void onSignal(const siginfo_t &Signal);
  void stopBy(Moment When, std::string Why);
  void stopSoon(int Signal);
  void sayWhoIsLeft() const;
  void endSurvivors();

  const InheritedState &State;
  Mailbox &Box;
  /// Children that are not the command's, such as a shell's `>(tee log)`.
  std::set<int> Strangers;
  Standby *Witness = nullptr;
  /// 0 once it has been reaped.
  int CommandPid = 0;
  int LastRequestToEnd = 0;
  Moment Deadline = Moment::max();
  std::string DeadlineCause;
  Moment Reminder = Moment::max();
  Outcome Result;
};

/// The "status" or the "signal" of a record.
void addExit(llvm::json::Object &Fields, const Exit &End);

} // namespace deadbyte

#endif
