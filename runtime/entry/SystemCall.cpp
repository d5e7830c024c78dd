// The C library's `syscall`, by which a program can go round its signal calls.
#include "runtime/entry/Signals.h"
#include "runtime/libc/Next.h"

#include <errno.h>

using namespace deadbyte;

/// Both targets pass variable arguments as they do fixed ones.
using SystemCallFunction = long(long, long, long, long, long, long, long);

static long callKernel(long Number, long A, long B, long C, long D, long E,
                       long F) {
  const long Result = rawSystemCall(Number, A, B, C, D, E, F);
  if (!failed(Result))
    return Result;
  errno = static_cast<int>(-Result);
  return -1;
}

static SystemCallFunction *Next = callKernel;

#ifdef DEADBYTE_REPLACES_LIBC
/// Another library may wrap it too. It is called where dlsym cannot be.
__attribute__((constructor)) static void findNextSystemCall() {
  storeRelaxed(
      Next, reinterpret_cast<SystemCallFunction *>(libc::findNext("syscall")));
}
#endif

/// Programs probe memory with these calls, so bad pointers go to the kernel.
static bool arePlainArguments(long New, long Old, long MaskSize) {
  return MaskSize == sizeof(uint64_t) && (!New || isReadable(New)) &&
         (!Old || isReadable(Old));
}

static void setKernelAction(int Signal, const KernelAction *New,
                            KernelAction *Old) {
  struct sigaction Action{};
  if (New) {
    Action.sa_sigaction = New->Handler;
    Action.sa_flags = static_cast<int>(New->Flags);
    Action.sa_restorer = New->Restorer;
    Action.sa_mask.__val[0] = New->Mask;
  }
  setAction(Signal, New ? &Action : nullptr, &Action);
  if (Old)
    *Old = {Action.sa_sigaction, static_cast<unsigned>(Action.sa_flags),
            Action.sa_restorer, Action.sa_mask.__val[0]};
}

DEADBYTE_REPLACEABLE SystemCallFunction makeSystemCall asm("syscall");

long makeSystemCall(long Number, long A, long B, long C, long D, long E,
                    long F) {
  const int First = static_cast<int>(A);
  if (Number == SYS_rt_sigaction && isClaimed(First) &&
      arePlainArguments(B, C, D)) {
    setKernelAction(First, pointerTo<KernelAction>(B),
                    pointerTo<KernelAction>(C));
    return 0;
  }
  if (Number == SYS_rt_sigprocmask && First >= 0 &&
      arePlainArguments(B, C, D) &&
      !setMask(First, pointerTo<uint64_t>(B), pointerTo<uint64_t>(C)))
    return 0;
  if (Number == SYS_execve || Number == SYS_execveat) {
    const SignalsToInherit Passed;
    return loadRelaxed(Next)(Number, A, B, C, D, E, F);
  }
  // A child of clone may return on a stack of its own, where we have no frame.
  [[clang::musttail]] return loadRelaxed(Next)(Number, A, B, C, D, E, F);
}
