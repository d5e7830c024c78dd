#include "runtime/record/Turn.h"
#include "runtime/platform/Linux.h"

#include <errno.h>
#include <linux/futex.h>
#include <poll.h>
#include <signal.h>
#include <time.h>

namespace deadbyte {

static constinit thread_local unsigned Holds;
static constinit thread_local int HoldingThread;
static constinit thread_local uint64_t ProgramsMask;

/// The id of the thread whose turn it is, or 0.
static int Owner;
static unsigned Depth;

void holdSignals() {
  const uint64_t Held =
      ~(signalBit(SIGSEGV) | signalBit(SIGBUS) | signalBit(SIGILL) |
        signalBit(SIGFPE) | signalBit(SIGTRAP) | signalBit(SIGSYS) |
        signalBit(BroadcastSignal));
  uint64_t Before = 0;
  systemCall(SYS_rt_sigprocmask, SIG_SETMASK, &Held, &Before, sizeof(Held));
  // A child of vfork that a finding has ended leaves its holds in our memory.
  if (const int Self = threadId(); HoldingThread != Self) {
    HoldingThread = Self;
    Holds = 0;
  }
  if (Holds++ == 0)
    ProgramsMask = Before;
}

void releaseSignals() {
  if (--Holds == 0)
    systemCall(SYS_rt_sigprocmask, SIG_SETMASK, &ProgramsMask, 0,
               sizeof(ProgramsMask));
}

void takeTurn() {
  holdSignals();
  const int Self = threadId();
  for (int Holder = loadRelaxed(Owner); Holder != Self;
       Holder = loadRelaxed(Owner)) {
    if (Holder && systemCall(SYS_tgkill, processId(), Holder, 0) != -ESRCH) {
      const timespec Recheck{1, 0};
      systemCall(SYS_futex, &Owner, FUTEX_WAIT_PRIVATE, Holder, &Recheck);
    } else if (__atomic_compare_exchange_n(&Owner, &Holder, Self, false,
                                           __ATOMIC_ACQUIRE,
                                           __ATOMIC_RELAXED)) {
      Depth = 0;
    }
  }
  ++Depth;
}

void endTurn() {
  if (--Depth == 0) {
    storeRelease(Owner, 0);
    systemCall(SYS_futex, &Owner, FUTEX_WAKE_PRIVATE, 1);
  }
  releaseSignals();
}

void writeReports(Text Lines) {
  while (!Lines.empty()) {
    const long Written = systemCall(SYS_write, 2, Lines.data(), Lines.size());
    if (Written > 0) {
      Lines = Lines.dropFront(Written);
    } else if (Written == -EAGAIN || Written == -EINTR) {
      // The program may have made its pipe one that does not block.
      pollfd Target{2, POLLOUT, 0};
      systemCall(SYS_ppoll, &Target, 1, 0);
    } else {
      const uint64_t Raised = signalBit(SIGPIPE) | signalBit(SIGXFSZ);
      const timespec AtOnce{};
      systemCall(SYS_rt_sigtimedwait, &Raised, 0, &AtOnce, sizeof(Raised));
      return;
    }
  }
}

} // namespace deadbyte
