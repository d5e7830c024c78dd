// Stops in a debugger, if the process has one.
#include "runtime/platform/FreshStack.h"
#include "runtime/platform/Linux.h"
#include "runtime/platform/Proc.h"

#include <signal.h>

namespace deadbyte {

/// A tracer such as strace would hand the trap to the program, and end it.
static bool isDebugger(uint64_t Tracer) {
  FixedOutput<40> Path;
  Path << "/proc/" << Tracer << "/comm";
  bool Found = false;
  forEachLine(Path.terminated(), [&](Text Name) {
    Found = Name.contains("gdb") || Name.contains("lldb") || Name == "rr";
    return false;
  });
  return Found;
}

__attribute__((noinline)) bool stopInDebugger() {
  bool IsDebugged = false;
  runOnFreshStack([&] {
    const uint64_t Tracer =
        statusNumber("/proc/thread-self/status", "TracerPid");
    IsDebugged = Tracer && isDebugger(Tracer);
  });
  if (!IsDebugged)
    return false;
  // The debugger does not hear of a signal that the program has blocked.
  const uint64_t Trap = signalBit(SIGTRAP);
  uint64_t Before = 0;
  systemCall(SYS_rt_sigprocmask, SIG_UNBLOCK, &Trap, &Before, sizeof(Trap));
  systemCall(SYS_tgkill, processId(), threadId(), SIGTRAP);
  systemCall(SYS_rt_sigprocmask, SIG_SETMASK, &Before, 0, sizeof(Before));
  return true;
}

} // namespace deadbyte
