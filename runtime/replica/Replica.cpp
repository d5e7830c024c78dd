// Calls a function of another process's runtime on a copy of its memory, so
// that a debugger can ask about a core dump, or about a stopped program without
// disturbing it. Pages are copied in when first touched, at their own
// addresses.
//
// The debugger writes a Request to standard input. For each page that is wanted
// it then reads an address from standard output and writes the page's bytes.
// Records come out on standard error.
//
// There is no C library here, as the other process's must find its addresses
// free. The code that runs comes from the core dump, so it is left no system
// call that reaches beyond this process and those three descriptors.
#include "runtime/platform/KernelAction.h"

#include <errno.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/futex.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <ucontext.h>

using namespace deadbyte;

namespace {
struct Request {
  uintptr_t PageSize;
  uintptr_t ThreadPointer;
  void (*Inspect)(uintptr_t Function, uintptr_t Argument);
  uintptr_t Function;
  uintptr_t Argument;
};

/// The debugger's script knows these.
enum ExitStatus { Done = 0, Broken = 1, LockHeld = 3 };
} // namespace

/// The linker's name for the end of this program.
extern "C" char _end[];

static Request Asked;
alignas(16) static char Stack[MiB];
alignas(64 * KiB) static char Arena[256 * MiB];

[[noreturn]] static void finish(ExitStatus Status) {
  systemCall(SYS_exit_group, Status);
  __builtin_unreachable();
}

static long checked(long Result) {
  if (failed(Result))
    finish(Broken);
  return Result;
}

static void receive(uintptr_t Into, size_t Size) {
  for (size_t Have = 0; Have < Size;) {
    const long More = systemCall(SYS_read, 0, Into + Have, Size - Have);
    if (More <= 0)
      finish(Broken);
    Have += More;
  }
}

static void fetchPage(int /*Signal*/, siginfo_t *Info, void * /*Context*/) {
  if (Info->si_code != SEGV_MAPERR)
    finish(Broken);
  const uintptr_t Page = roundDown(addressOf(Info->si_addr), Asked.PageSize);
  checked(systemCall(SYS_write, 1, &Page, sizeof(Page)));
  checked(systemCall(SYS_mmap, Page, Asked.PageSize, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0));
  receive(Page, Asked.PageSize);
  checked(systemCall(SYS_mprotect, Page, Asked.PageSize,
                     PROT_READ | PROT_WRITE | PROT_EXEC));
}

/// New memory comes from the arena: the kernel might choose an address at which
/// the other process has a page that is yet to be copied.
static void emulateCall(int /*Signal*/, siginfo_t *Info, void *Context) {
  mcontext_t &Machine = static_cast<ucontext_t *>(Context)->uc_mcontext;
#ifdef __x86_64__
  auto &Result = Machine.gregs[REG_RAX];
  const size_t Second = Machine.gregs[REG_RSI];
#else
  auto &Result = Machine.regs[0];
  const size_t Second = Machine.regs[1];
#endif
  static size_t Used;
  if (Info->si_syscall == SYS_futex && Second == FUTEX_WAIT_PRIVATE)
    finish(LockHeld);
  if (Info->si_syscall == SYS_mmap && Second <= sizeof(Arena) - Used) {
    Result = addressOf(Arena + Used);
    Used += roundUp(Second, Asked.PageSize);
  } else {
    Result = -ENOSYS;
  }
}

static void confine() {
#ifdef __x86_64__
  constexpr unsigned Architecture = AUDIT_ARCH_X86_64;
#else
  constexpr unsigned Architecture = AUDIT_ARCH_AARCH64;
#endif
#define DEADBYTE_LOAD(Field)                                                   \
  BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, Field))
#define DEADBYTE_ALLOW(Number)                                                 \
  BPF_JUMP(BPF_JMP | BPF_JEQ, Number, 0, 1),                                   \
      BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW)
  static sock_filter Rules[] = {
      DEADBYTE_LOAD(arch),
      BPF_JUMP(BPF_JMP | BPF_JEQ, Architecture, 1, 0),
      BPF_STMT(BPF_RET, SECCOMP_RET_KILL_PROCESS),
      DEADBYTE_LOAD(nr),
      DEADBYTE_ALLOW(SYS_read),
      DEADBYTE_ALLOW(SYS_write),
      DEADBYTE_ALLOW(SYS_mprotect),
      DEADBYTE_ALLOW(SYS_rt_sigreturn),
      DEADBYTE_ALLOW(SYS_exit_group),
      BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_mmap, 0, 3),
      DEADBYTE_LOAD(args[3]),
      DEADBYTE_ALLOW(MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED),
      BPF_STMT(BPF_RET, SECCOMP_RET_TRAP)};
  const sock_fprog Filter{sizeof(Rules) / sizeof(*Rules), Rules};
  checked(systemCall(SYS_prctl, PR_SET_NO_NEW_PRIVS, 1));
  checked(systemCall(SYS_prctl, PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &Filter));
}

/// Runs as a signal handler, which is how it leaves the kernel's first stack.
static void replicate(int /*Signal*/, siginfo_t * /*Info*/, void * /*Unused*/) {
  // That stack and the vDSO must go. Only trying finds where addresses end.
  const uintptr_t End = roundUp(addressOf(_end), Asked.PageSize);
  for (uintptr_t Top = uintptr_t{1} << 48; Top > End; Top /= 2)
    if (systemCall(SYS_munmap, End, Top - Asked.PageSize - End) == 0)
      break;
#ifdef __x86_64__
  constexpr int SetFsBase = 0x1002;
  checked(systemCall(SYS_arch_prctl, SetFsBase, Asked.ThreadPointer));
#else
  asm volatile("msr tpidr_el0, %0" : : "r"(Asked.ThreadPointer));
#endif
  confine();
  Asked.Inspect(Asked.Function, Asked.Argument);
  finish(Done);
}

#ifdef __x86_64__
__attribute__((force_align_arg_pointer))
#endif
DEADBYTE_EXPORT void _start() {
  receive(addressOf(&Asked), sizeof(Asked));
  const stack_t Own{.ss_sp = Stack, .ss_flags = 0, .ss_size = sizeof(Stack)};
  checked(systemCall(SYS_sigaltstack, &Own, 0));
  exchangeHandler(SIGSEGV, fetchPage, /*Mask=*/0);
  exchangeHandler(SIGSYS, emulateCall, /*Mask=*/0);
  exchangeHandler(SIGUSR1, replicate, /*Mask=*/0);
  const uint64_t None = 0;
  systemCall(SYS_rt_sigprocmask, SIG_SETMASK, &None, 0, sizeof(None));
  systemCall(SYS_kill, systemCall(SYS_getpid), SIGUSR1);
  finish(Broken);
}
