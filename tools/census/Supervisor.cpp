#include "tools/census/Supervisor.h"
#include "tools/census/Journal.h"
#include "tools/report/Wording.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/ScopedPrinter.h"
#include <sys/prctl.h>
#include <sys/wait.h>

using namespace llvm;
using std::chrono::steady_clock;

namespace deadbyte {

/// How long processes get to end by themselves after the command has.
constexpr Supervisor::Seconds Patience{2};

void addExit(json::Object &Fields, const Exit &End) {
  if (End.Signal != 0)
    Fields["signal"] = End.Signal;
  else if (End.Status)
    Fields["status"] = *End.Status;
}

/// Leaves the dead child where it is. False if there is no child at all.
static bool peekAtChildren(siginfo_t &Dead) {
  Dead = {};
  return waitid(P_ALL, 0, &Dead, WEXITED | WNOHANG | WNOWAIT) == 0;
}

Supervisor::Supervisor(const InheritedState &State, Mailbox &Box)
    : State(State), Box(Box) {
  if (siginfo_t Unused; peekAtChildren(Unused))
    for (const ProcessStatus &Each : listDescendants())
      Strangers.insert(Each.Pid);
  prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0);
}

std::vector<ProcessStatus> Supervisor::members() const {
  std::set<int> Others = Strangers;
  Others.insert(Witness->pid());
  std::vector<ProcessStatus> Found;
  for (ProcessStatus &Each : listDescendants()) {
    if (Others.contains(Each.Pid) || Others.contains(Each.Parent))
      Others.insert(Each.Pid);
    else
      Found.push_back(std::move(Each));
  }
  return Found;
}

void Supervisor::recordEnd(const siginfo_t &Dead) {
  Exit End;
  if (Dead.si_code == CLD_EXITED)
    End.Status = Dead.si_status;
  else
    End.Signal = Dead.si_status;
  if (const std::optional<ProcessStatus> Status =
          ProcessStatus::of(Dead.si_pid)) {
    json::Object Fields = Status->identity();
    if (!Box.Watched)
      Fields["name"] = Status->Name;
    addExit(Fields, End);
    postRecord(Box, "reaped", std::move(Fields));
  }
  if (Dead.si_pid != CommandPid)
    return;
  CommandPid = 0;
  Result.End = End;
  Reminder = steady_clock::now() + Patience;
  // A command that ends well after a Ctrl-C, as a debugger does, has used it.
  if (LastRequestToEnd != 0 && (LastRequestToEnd != SIGINT || End.Status != 0U))
    stopSoon(LastRequestToEnd);
}

/// Says whether any process of the run is left.
bool Supervisor::reap() {
  for (siginfo_t Dead; peekAtChildren(Dead);) {
    if (Dead.si_pid == 0)
      return CommandPid != 0 || Strangers.empty() || !members().empty();
    if (!Strangers.erase(Dead.si_pid))
      recordEnd(Dead);
    waitpid(Dead.si_pid, nullptr, 0);
  }
  return false;
}

void Supervisor::stopBy(Moment When, std::string Why) {
  if (When >= Deadline)
    return;
  Deadline = When;
  DeadlineCause = std::move(Why);
}

void Supervisor::stopSoon(int Signal) {
  Reminder = Moment::max();
  stopBy(steady_clock::now() + Patience,
         std::string("the run was interrupted by SIG") + sigabbrev_np(Signal));
}

void Supervisor::onSignal(const siginfo_t &Signal) {
  const int Number = Signal.si_signo;
  const bool ForGroup = Witness->alsoGot(Number);
  // One from the command is meant for its parent.
  if (CommandPid != 0 && Signal.si_pid != CommandPid &&
      (!ForGroup || getpgid(CommandPid) != getpgrp()))
    kill(CommandPid, Number);
  if (!is_contained({SIGINT, SIGQUIT, SIGTERM, SIGHUP}, Number))
    return;
  LastRequestToEnd = Number;
  if (CommandPid == 0)
    stopSoon(Number);
}

void Supervisor::sayWhoIsLeft() const {
  std::vector<ProcessStatus> Left = members();
  erase_if(Left, [](const ProcessStatus &Each) { return Each.IsZombie; });
  if (Left.empty())
    return;
  dprintf(STDERR_FILENO,
          "deadbyte: the command has ended; waiting for pid %d (%s)%s%s\n",
          Left.front().Pid, printable(Left.front().Name).c_str(),
          Left.size() > 1 ? " and others" : "",
          Deadline == Moment::max() ? "; --timeout would limit that" : "");
}

static bool takeSignal(const sigset_t &Wanted, Supervisor::Seconds Limit,
                       siginfo_t &Signal) {
  const double Time = std::clamp(Limit.count(), 0.0, 86400.0);
  const auto Whole = static_cast<time_t>(Time);
  const timespec Wait{Whole, static_cast<long>((Time - Whole) * 1e9)};
  return sigtimedwait(&Wanted, &Signal, &Wait) > 0;
}

/// Kills only children, whose pids nobody else can have before they are reaped.
/// Their orphans become children for the next round.
void Supervisor::endSurvivors() {
  std::set<int> Named;
  do {
    const std::vector<ProcessStatus> Left = members();
    for (const ProcessStatus &Each : Left)
      if (!Each.IsZombie && Named.insert(Each.Pid).second)
        postRecord(Box, "survivor", Each.description());
    const auto Killed = count_if(Left, [](const ProcessStatus &Each) {
      return Each.Parent == getpid() && kill(Each.Pid, SIGKILL) == 0;
    });
    if (siginfo_t Unused;
        Killed == 0 || !takeSignal(State.handled(), Patience, Unused))
      break;
  } while (reap());
  if (reap())
    Witness->leaveOnDuty();
}

Supervisor::Outcome Supervisor::wait(const Child &Command, Standby &Beside,
                                     std::optional<Seconds> Timeout) {
  CommandPid = Command.Pid;
  Witness = &Beside;
  if (Timeout)
    stopBy(steady_clock::now() + *Timeout,
           ("the run timed out after " +
            to_string(format("%g", Timeout->count())) + " s"));
  while (reap()) {
    const Moment Now = steady_clock::now();
    if (Now >= Deadline) {
      Result.Stopped = DeadlineCause;
      // Its death by our hand is no result of the command's.
      CommandPid = 0;
      endSurvivors();
      break;
    }
    if (Now >= Reminder) {
      sayWhoIsLeft();
      Reminder = Moment::max();
    }
    if (siginfo_t Signal;
        takeSignal(State.handled(), std::min(Deadline, Reminder) - Now,
                   Signal) &&
        Signal.si_signo != SIGCHLD)
      onSignal(Signal);
  }
  sigset_t Pending;
  sigpending(&Pending);
  Result.Interrupted =
      Result.End.Signal == SIGINT &&
      (LastRequestToEnd == SIGINT || sigismember(&Pending, SIGINT));
  return Result;
}

} // namespace deadbyte
