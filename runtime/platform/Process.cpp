// The process, its files and its locks, on Linux.
#include "runtime/platform/Linux.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/futex.h>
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

enum LockState : unsigned char { Free, Held, Awaited };

static constinit thread_local unsigned LocksHeld;

bool holdsRuntimeLock() { return LocksHeld; }

static __attribute__((noinline)) void lockAmongThreads(uint32_t &State) {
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

void Mutex::lock() {
  ++LocksHeld;
  __atomic_signal_fence(__ATOMIC_SEQ_CST);
  if (isSingleThreaded() && loadRelaxed(State) == Free)
    storeRelaxed(State, Held);
  else
    lockAmongThreads(State);
  __atomic_signal_fence(__ATOMIC_SEQ_CST);
}

bool Mutex::tryLock() {
  ++LocksHeld;
  __atomic_signal_fence(__ATOMIC_SEQ_CST);
  uint32_t Expected = Free;
  if (__atomic_compare_exchange_n(&State, &Expected, Held, false,
                                  __ATOMIC_ACQUIRE, __ATOMIC_RELAXED))
    return true;
  --LocksHeld;
  return false;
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
