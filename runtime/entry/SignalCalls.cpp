// The C library's calls that set signal actions and masks.
#include "runtime/entry/Signals.h"

#include <errno.h>

using namespace deadbyte;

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
static int setLibraryMask(int How, const sigset_t *New, sigset_t *Old) {
  // As in the C library, its own two signals cannot be blocked.
  constexpr uint64_t Reserved =
      signalBit(BroadcastSignal - 1) | signalBit(BroadcastSignal);
  const uint64_t Mask = New ? New->__val[0] & ~Reserved : 0;
  return setMask(How, New ? &Mask : nullptr, Old ? Old->__val : nullptr);
}

/// Returns whether Signal was blocked before, or -1.
static int changeOneInMask(int How, int Signal) {
  sigset_t Only{};
  sigset_t Before{};
  if (sigaddset(&Only, Signal) != 0)
    return -1;
  setLibraryMask(How, &Only, &Before);
  return sigismember(&Before, Signal);
}

/// BSD's masks are one int. Returns the mask before.
static int setShortMask(int How, int Mask) {
  sigset_t New{};
  sigset_t Before{};
  New.__val[0] = static_cast<unsigned>(Mask);
  setLibraryMask(How, &New, &Before);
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
  return setLibraryMask(How, New, Old);
}

DEADBYTE_REPLACEABLE int sigprocmask(int How, const sigset_t *New,
                                     sigset_t *Old) noexcept {
  const int Error = setLibraryMask(How, New, Old);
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
