// Keeps a handler of ours first in line for a signal. The program still sets
// and reads its own action and mask, which are kept here.
#ifndef DEADBYTE_RUNTIME_ENTRY_SIGNALS_H
#define DEADBYTE_RUNTIME_ENTRY_SIGNALS_H

#include "runtime/platform/KernelAction.h"

namespace deadbyte {

/// A handler of ours, and the program's action behind it.
struct Claim;
using ClaimHandler = void (*)(Claim &Held, siginfo_t &Info,
                              ucontext_t &Context);

/// Unless EvenIfIgnored, the kernel ignores the signal while the program does.
void claimSignal(int Signal, ClaimHandler Ours, bool EvenIfIgnored = false);
/// Claims SIGSEGV, by which freed memory faults. It is never really ignored or
/// blocked, and is taken back from a handler that was set out of our sight.
void claimFaults(ClaimHandler Ours);
bool isClaimed(int Signal);

int signalOf(const Claim &Held);
bool programIgnores(const Claim &Held);
bool programIgnoresFaults();
/// Runs the program's handler. False if it has none that can take the signal.
bool runProgramsHandler(Claim &Held, siginfo_t &Info, ucontext_t &Context);
/// Sees to it that Signal ends the process when the running handler returns.
void dieOnReturn(int Signal, ucontext_t &Context);

/// sigaction, as the program sees it.
int setAction(int Signal, const struct sigaction *New, struct sigaction *Old);
/// The same for rt_sigprocmask. Returns an error number.
int setMask(int How, const uint64_t *New, uint64_t *Old);

/// This thread's mask as the program last set it, if that has SIGSEGV; else 0.
extern constinit thread_local uint64_t PretendedMask;

/// While one lives, what the program ignores and blocks really is ignored and
/// blocked, so that another program which it starts inherits that.
class SignalsToInherit {
public:
  /// The signals in Except are not ignored.
  explicit SignalsToInherit(uint64_t Except = 0);
  ~SignalsToInherit();
  SignalsToInherit(const SignalsToInherit &) = delete;
  SignalsToInherit &operator=(const SignalsToInherit &) = delete;

private:
  uint64_t Ignored = 0;
  bool Blocked = false;
};

} // namespace deadbyte

#endif
