// Thin wrappers over Linux. They make raw system calls, so they are no
// cancellation points, leave errno alone and bypass whatever wraps libc.
#ifndef DEADBYTE_RUNTIME_PLATFORM_LINUX_H
#define DEADBYTE_RUNTIME_PLATFORM_LINUX_H

#include "runtime/platform/Platform.h"

#include <signal.h>
#include <sys/syscall.h>

namespace deadbyte {

DEADBYTE_INLINE long rawSystemCall(long Number, long A = 0, long B = 0,
                                   long C = 0, long D = 0, long E = 0,
                                   long F = 0) {
#ifdef __x86_64__
  register long R10 asm("r10") = D;
  register long R8 asm("r8") = E;
  register long R9 asm("r9") = F;
  asm volatile("syscall"
               : "+a"(Number)
               : "D"(A), "S"(B), "d"(C), "r"(R10), "r"(R8), "r"(R9)
               : "rcx", "r11", "memory");
  return Number;
#else
  register long X8 asm("x8") = Number;
  register long X0 asm("x0") = A;
  register long X1 asm("x1") = B;
  register long X2 asm("x2") = C;
  register long X3 asm("x3") = D;
  register long X4 asm("x4") = E;
  register long X5 asm("x5") = F;
  asm volatile("svc 0"
               : "+r"(X0)
               : "r"(X8), "r"(X1), "r"(X2), "r"(X3), "r"(X4), "r"(X5)
               : "memory");
  return X0;
#endif
}

/// Returns the call's result, or minus the error number.
template <typename... Types>
DEADBYTE_INLINE long systemCall(long Number, Types... Arguments) {
  return rawSystemCall(Number, (long)Arguments...);
}
constexpr bool failed(long Result) { return Result < 0 && Result > -4096; }

/// A signal's place in the kernel's masks.
constexpr uint64_t signalBit(int Signal) { return uint64_t{1} << (Signal - 1); }
/// The C library's signal to all threads, by which the leak check stops them.
/// Leave it unblocked while waiting for a lock.
constexpr int BroadcastSignal = 33;

/// Keeps the program's signal handlers from running on this thread.
class SignalsHeld {
public:
  SignalsHeld() {
    uint64_t All = ~signalBit(BroadcastSignal);
    systemCall(SYS_rt_sigprocmask, SIG_BLOCK, &All, &Before, sizeof(All));
  }
  ~SignalsHeld() {
    systemCall(SYS_rt_sigprocmask, SIG_SETMASK, &Before, 0, sizeof(Before));
  }
  SignalsHeld(const SignalsHeld &) = delete;
  SignalsHeld &operator=(const SignalsHeld &) = delete;

private:
  uint64_t Before = 0;
};
/// Whether this thread holds a Mutex, or is waiting for one.
bool holdsRuntimeLock();

int processId();
int threadId();
/// Writes all of Data, going on after a signal. Says whether it could.
bool writeAll(int Descriptor, Text Data);
/// The value of a variable in Environment; empty if it is not set.
Text findVariable(char *const *Environment, Text Name);
/// The executable's path as it was when first asked for.
const char *programPath();

size_t pageSize();
/// The size of a transparent huge page where pages have 4 KiB.
constexpr size_t HugePageSize = 2 * MiB;

enum class Protection : unsigned char { None, ReadWrite };
/// Called whenever pages that were in use are about to lose their access.
inline constinit void (*BeforePagesFault)() = nullptr;
/// Fresh pages at an address of the kernel's choice, or 0.
uintptr_t mapPages(size_t Size, Protection Access = Protection::ReadWrite,
                   size_t Alignment = 1);
void unmapPages(uintptr_t Begin, size_t Size);
bool protectPages(uintptr_t Begin, size_t Size, Protection Access);
/// Gives the memory back to the kernel, and keeps the addresses.
bool dropPages(uintptr_t Begin, size_t Size,
               Protection Access = Protection::None);
/// Takes these very addresses, with no access, unless some are in use.
bool reservePagesAt(uintptr_t Begin, size_t Size);
/// Hands From's memory to To, which then needs a protection, and leaves From
/// reserved and inaccessible.
bool movePages(uintptr_t From, uintptr_t To, size_t Size);
void preferHugePages(uintptr_t Begin, size_t Size);
/// Faults writable pages in with one call, where the kernel can.
void populatePages(uintptr_t Begin, size_t Size);
/// Commits HugePageSize bytes, in whichever size of page is cheaper.
/// Says whether it asked for a huge one.
bool populateHugePage(uintptr_t Begin, bool AtAnyPrice = false);
bool isResident(uintptr_t Address);
/// Whether the 8 bytes at an 8-aligned address can be read. A system call.
bool isReadable(uintptr_t Address);

/// Like tryAllocateInternal, for what is written once and seldom read.
void *tryAllocateArchive(size_t Size);
/// Calls Visit with each mapping behind allocateInternal. It takes no lock:
/// hold InternalMemoryLock, or have the other threads stopped.
void forEachInternalMapping(FunctionRef<void(uintptr_t, size_t)> Visit);
/// The innermost lock of the runtime.
extern constinit Mutex InternalMemoryLock;
[[noreturn]] void runOutOfInternalMemory();

/// An Output that grows in pages of its own. It takes no lock, so it can be
/// used in a signal handler and while other threads are stopped.
class GrowingOutput : public Output {
public:
  constexpr GrowingOutput() : Output(nullptr, 0, grow) {}
  ~GrowingOutput();

private:
  static void grow(Output &Self);
};

} // namespace deadbyte

#endif
