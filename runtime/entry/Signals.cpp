#include "runtime/entry/Signals.h"
#include "runtime/entry/Exit.h"
#include "runtime/platform/Linux.h"
#include "runtime/platform/Thread.h"

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int __sigaction(int, const struct sigaction *, struct sigaction *);

namespace deadbyte {

struct Claim {
  int Signal;
  ClaimHandler Ours;
  /// What the kernel calls.
  SignalHandler Entry;
  bool EvenIfIgnored;
  struct sigaction Programs;
};

static Claim Claims[NSIG];
/// Whoever displaces our handler learns its address, and may later call it or
/// put it back, meaning the action before theirs. So each time that SIGSEGV is
/// taken back, it is by a further claim, with an entry of its own.
static Claim LaterClaims[3];
static Claim *InForce[NSIG];
/// While a signal's count is above 0, the kernel's action is not ours on
/// purpose.
static unsigned Yielded[NSIG];

constinit thread_local uint64_t PretendedMask;
static constexpr uint64_t Faults = signalBit(SIGSEGV);
/// The signals by which masks are compared. An emulator keeps some of the
/// real-time ones for itself.
static constexpr uint64_t Telling =
    INT32_MAX & ~(Faults | signalBit(SIGKILL) | signalBit(SIGSTOP));
/// A signal that Linux never sends. It is blocked in the place of SIGSEGV while
/// the program's handler runs, and so shows when a jump has left that handler.
static constexpr uint64_t StandIn = signalBit(SIGSTKFLT);
static constinit thread_local bool HoldsStandIn;

static void enter(Claim &Held, siginfo_t *Info, void *Context) {
  Held.Ours(Held, *Info, *static_cast<ucontext_t *>(Context));
}

static void enterFirst(int Signal, siginfo_t *Info, void *Context) {
  enter(Claims[Signal], Info, Context);
}

template <int Index>
static void enterLater(int /*Signal*/, siginfo_t *Info, void *Context) {
  enter(LaterClaims[Index], Info, Context);
}

static bool isHandler(sighandler_t Handler) {
  return Handler != SIG_DFL && Handler != SIG_IGN;
}

static struct sigaction kernelsAction(int Signal) {
  struct sigaction Now{};
  __sigaction(Signal, nullptr, &Now);
  return Now;
}

static uint64_t changeMask(int How, uint64_t Mask) {
  uint64_t Before = 0;
  systemCall(SYS_rt_sigprocmask, How, &Mask, &Before, sizeof(Mask));
  return Before;
}

int signalOf(const Claim &Held) { return Held.Signal; }

bool programIgnores(const Claim &Held) {
  return Held.Programs.sa_handler == SIG_IGN;
}

/// Ours runs with the mask and on the stack that the program's handler expects.
static void install(const Claim &Held) {
  struct sigaction Combined = Held.Programs;
  if (!programIgnores(Held) || Held.EvenIfIgnored) {
    if (!isHandler(Combined.sa_handler)) {
      Combined = {};
      Combined.sa_flags = SA_ONSTACK | SA_RESTART;
    }
    Combined.sa_sigaction = Held.Entry;
    if (Held.Signal != SIGSEGV)
      sigdelset(&Combined.sa_mask, SIGSEGV);
    Combined.sa_flags = (Combined.sa_flags | SA_SIGINFO) & ~SA_RESETHAND;
  }
  __sigaction(Held.Signal, &Combined, nullptr);
}

void claimSignal(int Signal, ClaimHandler Ours, bool EvenIfIgnored) {
  Claims[Signal] = {Signal, Ours, enterFirst, EvenIfIgnored,
                    kernelsAction(Signal)};
  InForce[Signal] = &Claims[Signal];
  install(Claims[Signal]);
}

/// A child of vfork has actions of its own, but shares the table.
bool isClaimed(int Signal) {
  return Signal > 0 && Signal < NSIG && Claims[Signal].Ours && isOwnProcess();
}

/// Null if there are too many different ones.
static Claim *claimBefore(const struct sigaction &Intruder) {
  static constexpr SignalHandler Entries[] = {enterLater<0>, enterLater<1>,
                                              enterLater<2>};
  for (Claim &Each : LaterClaims) {
    if (Each.Ours && Each.Programs.sa_handler != Intruder.sa_handler)
      continue;
    Each = {SIGSEGV, Claims[SIGSEGV].Ours, Entries[&Each - LaterClaims],
            /*EvenIfIgnored=*/true, Intruder};
    install(Each);
    return &Each;
  }
  return nullptr;
}

/// Notices an action that was set by a system call instruction, or by a name
/// in the C library that we do not replace.
static void retakeFaults() {
  const struct sigaction Now = kernelsAction(SIGSEGV);
  Claim *Found = Now.sa_sigaction == enterFirst ? &Claims[SIGSEGV] : nullptr;
  for (Claim &Each : LaterClaims)
    if (Each.Entry && Each.Entry == Now.sa_sigaction)
      Found = &Each;
  if (Found == loadRelaxed(InForce[SIGSEGV]) || !isOwnProcess())
    return;
  if (!Found && !loadAcquire(Yielded[SIGSEGV]))
    Found = claimBefore(Now);
  if (Found)
    storeRelaxed(InForce[SIGSEGV], Found);
}

static Claim &claimOn(int Signal) {
  if (Signal == SIGSEGV)
    retakeFaults();
  return *loadRelaxed(InForce[Signal]);
}

static void unblockFaults() {
  if (const uint64_t Inherited = changeMask(SIG_UNBLOCK, Faults);
      Inherited & Faults)
    PretendedMask = Inherited;
}

bool programIgnoresFaults() {
  return isClaimed(SIGSEGV) && programIgnores(claimOn(SIGSEGV));
}

void claimFaults(ClaimHandler Ours) {
  claimSignal(SIGSEGV, Ours, /*EvenIfIgnored=*/true);
  BeforePagesFault = retakeFaults;
  // The C library starts some threads with all signals blocked.
  AfterThreadIsAdopted = unblockFaults;
  unblockFaults();
}

static bool interruptsFaultHandler(const ucontext_t &Context) {
  const uint64_t Real = Context.uc_sigmask.__val[0];
  return HoldsStandIn && (Real & StandIn) &&
         !((Real ^ PretendedMask) & Telling);
}

/// Lets the program's handler of SIGSEGV fault on freed pages. Returning to the
/// kernel restores the mask.
static void exchangeFaultsForStandIn(const ucontext_t &Context) {
  const uint64_t Real = changeMask(SIG_BLOCK, 0);
  if (!(Real & Faults) || (Context.uc_sigmask.__val[0] & StandIn))
    return;
  PretendedMask = Real | StandIn;
  HoldsStandIn = true;
  changeMask(SIG_SETMASK, PretendedMask & ~Faults);
}

/// Makes Signal pending.
static void sendAgain(int Signal) {
  changeMask(SIG_BLOCK, signalBit(Signal));
  systemCall(SYS_tgkill, processId(), threadId(), Signal);
}

bool runProgramsHandler(Claim &Held, siginfo_t &Info, ucontext_t &Context) {
  if (Held.Signal == SIGSEGV && interruptsFaultHandler(Context)) {
    // As in the kernel: a second fault is fatal, and a sent signal waits.
    if (Info.si_code > 0)
      return false;
    sendAgain(SIGSEGV);
    sigaddset(&Context.uc_sigmask, SIGSEGV);
    return true;
  }
  const struct sigaction Now = Held.Programs;
  if (!isHandler(Now.sa_handler))
    return false;
  if (Now.sa_flags & SA_RESETHAND) {
    Held.Programs.sa_handler = SIG_DFL;
    install(Held);
  }
  const uint64_t OuterMask = PretendedMask;
  const bool OuterHolds = HoldsStandIn;
  if (Held.Signal == SIGSEGV)
    exchangeFaultsForStandIn(Context);
  if (Now.sa_flags & SA_SIGINFO)
    Now.sa_sigaction(Held.Signal, &Info, &Context);
  else
    Now.sa_handler(Held.Signal);
  PretendedMask = OuterMask;
  HoldsStandIn = OuterHolds;
  return true;
}

void dieOnReturn(int Signal, ucontext_t &Context) {
  if (isOwnProcess())
    fetchAdd(Yielded[Signal], 1);
  const struct sigaction Default{};
  __sigaction(Signal, &Default, nullptr);
  // It arrives where the first one did, which is what a core dump should show.
  sendAgain(Signal);
  sigdelset(&Context.uc_sigmask, Signal);
}

/// A handler that blocks all signals may use freed memory too.
static int setUnclaimedAction(int Signal, const struct sigaction *New,
                              struct sigaction *Old) {
  /// The handlers from whose masks SIGSEGV has been taken.
  static sighandler_t Unmasked[NSIG];
  struct sigaction Wanted{};
  if (New)
    Wanted = *New;
  const bool Unmasks = (Wanted.sa_mask.__val[0] & Faults) &&
                       isHandler(Wanted.sa_handler) && isClaimed(SIGSEGV);
  if (Unmasks)
    sigdelset(&Wanted.sa_mask, SIGSEGV);
  if (__sigaction(Signal, New ? &Wanted : nullptr, Old) != 0)
    return -1;
  if (Old && Unmasked[Signal] && Unmasked[Signal] == Old->sa_handler)
    sigaddset(&Old->sa_mask, SIGSEGV);
  if (New && (Unmasks || (Unmasked[Signal] && isOwnProcess())))
    Unmasked[Signal] = Unmasks ? Wanted.sa_handler : nullptr;
  return 0;
}

int setAction(int Signal, const struct sigaction *New, struct sigaction *Old) {
  if (!isClaimed(Signal))
    return setUnclaimedAction(Signal, New, Old);
  Claim &Held = claimOn(Signal);
  const struct sigaction Before = Held.Programs;
  if (New) {
    Held.Programs = *New;
    install(Held);
  }
  if (Old)
    *Old = Before;
  return 0;
}

/// Leaving a handler restores a mask out of our sight. That shows when the
/// signals that were blocked along with SIGSEGV no longer are.
static uint64_t programsMask(uint64_t Real) {
  return PretendedMask & Telling & ~Real ? Real
                                         : Real | (PretendedMask & Faults);
}

int setMask(int How, const uint64_t *New, uint64_t *Old) {
  const uint64_t Asked = New ? *New : 0;
  const bool Pretends = Claims[SIGSEGV].Ours;
  const uint64_t Mask =
      Pretends && How != SIG_UNBLOCK ? Asked & ~Faults : Asked;
  uint64_t Real = 0;
  const long Result = systemCall(SYS_rt_sigprocmask, How, New ? &Mask : nullptr,
                                 &Real, sizeof(Mask));
  if (failed(Result))
    return static_cast<int>(-Result);
  const uint64_t Before = programsMask(Real);
  if (Old)
    *Old = Before;
  if (!New || !Pretends)
    return 0;
  // The kernel itself blocks SIGSEGV while its handler runs, and only so long.
  const uint64_t Kept = Before & ~(Real & Faults);
  const uint64_t After = How == SIG_SETMASK ? Asked
                         : How == SIG_BLOCK ? Kept | Asked
                                            : Kept & ~Asked;
  PretendedMask = After & Faults ? After : 0;
  const bool IsInHandler = HoldsStandIn && (Real & StandIn);
  HoldsStandIn = IsInHandler && (PretendedMask & StandIn);
  if (IsInHandler && !PretendedMask && How == SIG_UNBLOCK)
    changeMask(SIG_UNBLOCK, StandIn);
  return 0;
}

SignalsToInherit::SignalsToInherit(uint64_t Except) {
  for (const Claim &First : Claims) {
    if (!First.EvenIfIgnored || (Except & signalBit(First.Signal)))
      continue;
    const Claim &Held = claimOn(First.Signal);
    if (!programIgnores(Held))
      continue;
    if (isOwnProcess())
      fetchAdd(Yielded[Held.Signal], 1);
    else if (kernelsAction(Held.Signal).sa_sigaction != Held.Entry)
      continue;
    Ignored |= signalBit(Held.Signal);
    __sigaction(Held.Signal, &Held.Programs, nullptr);
  }
  if (!PretendedMask)
    return;
  const uint64_t Real = changeMask(SIG_BLOCK, 0);
  Blocked = programsMask(Real) != Real;
  if (Blocked)
    changeMask(SIG_BLOCK, Faults);
}

SignalsToInherit::~SignalsToInherit() {
  if (Blocked)
    changeMask(SIG_UNBLOCK, Faults);
  for (; Ignored; Ignored &= Ignored - 1) {
    const int Signal = __builtin_ctzll(Ignored) + 1;
    if (!isOwnProcess() || fetchAdd(Yielded[Signal], -1) == 1)
      install(*loadRelaxed(InForce[Signal]));
  }
}

} // namespace deadbyte
