#include "runtime/entry/Signals.h"
#include "runtime/entry/Exit.h"
#include "runtime/platform/Linux.h"

#include <errno.h>

using namespace deadbyte;

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int __sigaction(int, const struct sigaction *, struct sigaction *);

namespace {
struct Claim {
  SignalHandler Ours;
  bool EvenIfIgnored;
  struct sigaction Programs;
};
} // namespace

static Claim Claims[NSIG];
constinit thread_local bool deadbyte::ProgramBlocksFaults;

static bool isHandler(sighandler_t Handler) {
  return Handler != SIG_DFL && Handler != SIG_IGN;
}

/// Ours runs with the mask and on the stack that the program's handler expects.
static int install(int Signal, const struct sigaction &Programs) {
  const Claim &Held = Claims[Signal];
  if (Programs.sa_handler == SIG_IGN && !Held.EvenIfIgnored)
    return __sigaction(Signal, &Programs, nullptr);
  struct sigaction Combined{};
  Combined.sa_flags = SA_ONSTACK | SA_RESTART;
  if (isHandler(Programs.sa_handler))
    Combined = Programs;
  Combined.sa_sigaction = Held.Ours;
  Combined.sa_flags = (Combined.sa_flags | SA_SIGINFO) & ~SA_RESETHAND;
  return __sigaction(Signal, &Combined, nullptr);
}

void deadbyte::claimSignal(int Signal, SignalHandler Ours, bool EvenIfIgnored) {
  Claim &Held = Claims[Signal];
  __sigaction(Signal, nullptr, &Held.Programs);
  Held.Ours = Ours;
  Held.EvenIfIgnored = EvenIfIgnored;
  install(Signal, Held.Programs);
}

bool deadbyte::programIgnores(int Signal) {
  return Claims[Signal].Programs.sa_handler == SIG_IGN;
}

bool deadbyte::runProgramsHandler(int Signal, siginfo_t *Info, void *Context) {
  struct sigaction &Programs = Claims[Signal].Programs;
  const struct sigaction Now = Programs;
  if (!isHandler(Now.sa_handler))
    return false;
  if (Now.sa_flags & SA_RESETHAND) {
    Programs.sa_handler = SIG_DFL;
    install(Signal, Programs);
  }
  if (Now.sa_flags & SA_SIGINFO)
    Now.sa_sigaction(Signal, Info, Context);
  else
    Now.sa_handler(Signal);
  return true;
}

void deadbyte::dieOnReturn(int Signal, ucontext_t &Context) {
  const struct sigaction Default{};
  __sigaction(Signal, &Default, nullptr);
  // It arrives where the first one did, which is what a core dump should show.
  const uint64_t Only = signalBit(Signal);
  systemCall(SYS_rt_sigprocmask, SIG_BLOCK, &Only, 0, sizeof(Only));
  sigdelset(&Context.uc_sigmask, Signal);
  systemCall(SYS_tgkill, processId(), threadId(), Signal);
}

/// A child of vfork has actions of its own, but shares the table.
static bool isClaimed(int Signal) {
  return Signal > 0 && Signal < NSIG && Claims[Signal].Ours && isOwnProcess();
}

static int setAction(int Signal, const struct sigaction *New,
                     struct sigaction *Old) {
  if (!isClaimed(Signal))
    return __sigaction(Signal, New, Old);
  const struct sigaction Before = Claims[Signal].Programs;
  if (New) {
    Claims[Signal].Programs = *New;
    install(Signal, *New);
  }
  if (Old)
    *Old = Before;
  return 0;
}

static sighandler_t setHandler(int Signal, sighandler_t Handler, int Flags) {
  struct sigaction Action{};
  Action.sa_handler = Handler;
  Action.sa_flags = Flags;
  if (Handler == SIG_ERR)
    errno = EINVAL;
  else if (setAction(Signal, &Action, &Action) == 0)
    return Action.sa_handler;
  return SIG_ERR;
}

/// Returns an error number.
static int setMask(int How, const sigset_t *New, sigset_t *Old) {
  constexpr uint64_t Faults = signalBit(SIGSEGV);
  // As in the C library, its own two signals cannot be blocked.
  constexpr uint64_t Reserved =
      signalBit(BroadcastSignal - 1) | signalBit(BroadcastSignal);
  const uint64_t Asked = New ? New->__val[0] : 0;
  const bool Pretends = Claims[SIGSEGV].Ours && How != SIG_UNBLOCK;
  const uint64_t Mask = Asked & ~Reserved & ~(Pretends ? Faults : 0);
  const long Result = systemCall(SYS_rt_sigprocmask, How, New ? &Mask : nullptr,
                                 Old, sizeof(Mask));
  if (failed(Result))
    return static_cast<int>(-Result);
  if (Old && ProgramBlocksFaults)
    Old->__val[0] |= Faults;
  if (New && ((Asked & Faults) || How == SIG_SETMASK))
    ProgramBlocksFaults = Pretends && (Asked & Faults);
  return 0;
}

/// Returns whether Signal was blocked before, or -1.
static int changeOneInMask(int How, int Signal) {
  sigset_t Only{};
  sigset_t Before{};
  if (sigaddset(&Only, Signal) != 0)
    return -1;
  setMask(How, &Only, &Before);
  return sigismember(&Before, Signal);
}

/// BSD's masks are one int. Returns the mask before.
static int setShortMask(int How, int Mask) {
  sigset_t New{};
  sigset_t Before{};
  New.__val[0] = static_cast<unsigned>(Mask);
  setMask(How, &New, &Before);
  return static_cast<int>(Before.__val[0]);
}

// NOLINTBEGIN(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
DEADBYTE_REPLACEABLE int sigaction(int Signal, const struct sigaction *New,
                                   struct sigaction *Old) noexcept {
  return setAction(Signal, New, Old);
}

DEADBYTE_REPLACEABLE sighandler_t signal(int Signal,
                                         sighandler_t Handler) noexcept {
  // The C library's other name for this knows what siginterrupt has asked for.
  return isClaimed(Signal) ? setHandler(Signal, Handler, SA_RESTART)
                           : ssignal(Signal, Handler);
}

DEADBYTE_REPLACEABLE sighandler_t bsd_signal(int, sighandler_t) noexcept
    __attribute__((alias("signal")));

/// What `signal` means under a strict standard.
DEADBYTE_REPLACEABLE sighandler_t __sysv_signal(int Signal,
                                                sighandler_t Handler) noexcept {
  return setHandler(Signal, Handler, SA_RESETHAND | SA_NODEFER);
}
DEADBYTE_REPLACEABLE sighandler_t sysv_signal(int, sighandler_t) noexcept
    __attribute__((alias("__sysv_signal")));

DEADBYTE_REPLACEABLE int pthread_sigmask(int How, const sigset_t *New,
                                         sigset_t *Old) noexcept {
  return setMask(How, New, Old);
}

DEADBYTE_REPLACEABLE int sigprocmask(int How, const sigset_t *New,
                                     sigset_t *Old) noexcept {
  const int Error = setMask(How, New, Old);
  if (Error)
    errno = Error;
  return Error ? -1 : 0;
}

// The C library's older interfaces do not go through the calls above.
DEADBYTE_REPLACEABLE sighandler_t sigset(int Signal,
                                         sighandler_t Handler) noexcept {
  const bool Holds = Handler == SIG_HOLD;
  struct sigaction New{};
  struct sigaction Old{};
  New.sa_handler = Handler;
  if (setAction(Signal, Holds ? nullptr : &New, &Old) != 0)
    return SIG_ERR;
  return changeOneInMask(Holds ? SIG_BLOCK : SIG_UNBLOCK, Signal) > 0
             ? SIG_HOLD
             : Old.sa_handler;
}

DEADBYTE_REPLACEABLE int sigignore(int Signal) noexcept {
  return setHandler(Signal, SIG_IGN, 0) == SIG_ERR ? -1 : 0;
}

DEADBYTE_REPLACEABLE int sighold(int Signal) noexcept {
  return changeOneInMask(SIG_BLOCK, Signal) < 0 ? -1 : 0;
}

DEADBYTE_REPLACEABLE int sigrelse(int Signal) noexcept {
  return changeOneInMask(SIG_UNBLOCK, Signal) < 0 ? -1 : 0;
}

DEADBYTE_REPLACEABLE int sigblock(int Mask) noexcept {
  return setShortMask(SIG_BLOCK, Mask);
}

DEADBYTE_REPLACEABLE int sigsetmask(int Mask) noexcept {
  return setShortMask(SIG_SETMASK, Mask);
}
// NOLINTEND(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
