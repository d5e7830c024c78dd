// The process, its files and its locks, on Linux.
#include "runtime/platform/Linux.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/futex.h>
#include <signal.h>
#include <sys/auxv.h>

namespace deadbyte {

int processId() { return static_cast<int>(systemCall(SYS_getpid)); }
int threadId() { return static_cast<int>(systemCall(SYS_gettid)); }

bool writeAll(int Descriptor, Text Data) {
  while (!Data.empty()) {
    long Written = systemCall(SYS_write, Descriptor, Data.data(), Data.size());
    if (Written > 0)
      Data = Data.dropFront(Written);
    else if (Written != -EINTR)
      return false;
  }
  return true;
}

void writeError(Text Message) { writeAll(2, Message); }

void endProcess(int Status) {
  while (true)
    systemCall(SYS_exit_group, Status);
}

void fatal(Text Message) {
  ErrorOutput() << "deadbyte: error: " << Message << '\n';
  endProcess(2);
}

bool forEachLine(const char *Path, FunctionRef<bool(Text)> Visit) {
  long File = systemCall(SYS_openat, AT_FDCWD, Path, O_RDONLY | O_CLOEXEC);
  if (failed(File))
    return false;
  FixedOutput<4 * KiB> Line;
  char Piece[2 * KiB] = {};
  bool Wanted = true;
  while (Wanted) {
    long Size = systemCall(SYS_read, File, Piece, sizeof(Piece));
    if (Size <= 0 && Size != -EINTR)
      break;
    for (long I = 0; I < Size && Wanted; ++I) {
      if (Piece[I] != '\n') {
        Line << Piece[I];
        continue;
      }
      Wanted = Visit(Line.text());
      Line.clear();
    }
  }
  if (Wanted && !Line.text().empty())
    Visit(Line.text());
  systemCall(SYS_close, File);
  return true;
}

Text findVariable(char *const *Environment, Text Name) {
  for (; Environment && *Environment; ++Environment) {
    if (**Environment != Name[0])
      continue;
    Text Entry = *Environment;
    if (Entry.takeUntil('=') == Name)
      return Entry;
  }
  return {};
}

const char *programPath() {
  static char Path[PATH_MAX];
  if (Path[0] || systemCall(SYS_readlinkat, AT_FDCWD, "/proc/self/exe", Path,
                            sizeof(Path) - 1) > 0)
    return Path;
  return pointerTo<const char>(getauxval(AT_EXECFN));
}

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
  uint64_t Tracer = 0;
  forEachLine("/proc/thread-self/status", [&](Text Line) {
    return !(Line.takeUntil('\t') == "TracerPid:" && Line.toNumber(Tracer));
  });
  if (!Tracer || !isDebugger(Tracer))
    return false;
  // The debugger does not hear of a signal that the program has blocked.
  const uint64_t Trap = uint64_t{1} << (SIGTRAP - 1);
  uint64_t Before = 0;
  systemCall(SYS_rt_sigprocmask, SIG_UNBLOCK, &Trap, &Before, sizeof(Trap));
  systemCall(SYS_tgkill, processId(), threadId(), SIGTRAP);
  systemCall(SYS_rt_sigprocmask, SIG_SETMASK, &Before, 0, sizeof(Before));
  return true;
}

enum LockState : unsigned char { Free, Held, Awaited };

static constinit thread_local unsigned LocksHeld;

bool holdsRuntimeLock() { return LocksHeld; }

void Mutex::lock() {
  ++LocksHeld;
  __atomic_signal_fence(__ATOMIC_SEQ_CST);
  if (isSingleThreaded() && loadRelaxed(State) == Free) {
    storeRelaxed(State, Held);
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    return;
  }
  constexpr int Spins = 400;
  for (int I = 0; I < Spins; ++I) {
    uint32_t Expected = Free;
    if (loadRelaxed(State) == Free &&
        __atomic_compare_exchange_n(&State, &Expected, Held, true,
                                    __ATOMIC_ACQUIRE, __ATOMIC_RELAXED))
      return;
#ifdef __x86_64__
    __builtin_ia32_pause();
#endif
  }
  while (__atomic_exchange_n(&State, Awaited, __ATOMIC_ACQUIRE) != Free)
    systemCall(SYS_futex, &State, FUTEX_WAIT_PRIVATE, Awaited);
}

void Mutex::unlock() {
  if (isSingleThreaded())
    storeRelease(State, Free);
  else if (__atomic_exchange_n(&State, Free, __ATOMIC_RELEASE) == Awaited)
    systemCall(SYS_futex, &State, FUTEX_WAKE_PRIVATE, 1);
  __atomic_signal_fence(__ATOMIC_SEQ_CST);
  --LocksHeld;
}

} // namespace deadbyte
