// Sets a signal handler without the C library, which keeps some signals for
// itself, and which the replica does not have.
#ifndef DEADBYTE_RUNTIME_PLATFORM_KERNELACTION_H
#define DEADBYTE_RUNTIME_PLATFORM_KERNELACTION_H

#include "runtime/platform/Linux.h"

#include <signal.h>

namespace deadbyte {

using SignalHandler = void (*)(int, siginfo_t *, void *);

/// What rt_sigaction takes, which is not laid out like `struct sigaction`.
struct KernelAction {
  SignalHandler Handler;
  uint64_t Flags;
  void (*Restorer)();
  uint64_t Mask;
};

/// Unwinders know a signal's frame by these very instructions.
__attribute__((naked)) inline void returnFromSignal() {
#ifdef __x86_64__
  asm("mov $15, %rax; syscall");
#else
  asm("mov x8, 139; svc 0");
#endif
}

/// Handler runs on the signal stack, with the signals of Mask blocked. Returns
/// the handler before.
inline SignalHandler exchangeHandler(int Signal, SignalHandler Handler,
                                     uint64_t Mask) {
  constexpr uint64_t HasRestorer = 0x04000000;
  const KernelAction Ours{Handler,
                          SA_SIGINFO | SA_RESTART | SA_ONSTACK | HasRestorer,
                          returnFromSignal, Mask};
  KernelAction Before{};
  systemCall(SYS_rt_sigaction, Signal, &Ours, &Before, sizeof(Mask));
  return Before.Handler;
}

} // namespace deadbyte

#endif
