// A child that has called exec always sends SIGCHLD and is found by wait. So
// the tool is a grandchild. The go-between never calls exec and has no exit
// signal, which hides it; its descriptors, signal handlers and limits are its
// own, so it can change them. Both borrow the program's memory and make only
// raw system calls. A tool that stays outlives the go-between, as an orphan.
#include "runtime/record/Renderer.h"
#include "abi/Desk.h"
#include "runtime/base/Options.h"
#include "runtime/platform/Linux.h"
#include "runtime/record/Resident.h"
#include "runtime/record/ToolPath.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/// The C library's clone, by a name that nothing wraps.
extern "C" int __clone(int (*Function)(void *), void *Stack, int Flags,
                       void *Argument, ...);

namespace deadbyte {

namespace {
/// In a shared mapping, since an emulator turns each clone into a fork.
struct Exchange {
  Text Lines;
  int Program;
  bool OffersDesk;
  bool Rendered;
  size_t AnswerSize;
  char Answer[16 * KiB];
  alignas(16) char GoBetweenStack[32 * KiB];
  alignas(16) char ToolStack[32 * KiB];
};
} // namespace

/// The tool's answers so far, as its argument. tools/report/Live.h has more.
static char SeenStorage[96 * KiB];
static constinit Output Seen(SeenStorage, sizeof(SeenStorage));

void forgetRendered() { Seen.clear(); }

/// Of the environment, only what chooses colour: above all, no preload.
static void selectVariables(const char **Into, size_t Room) {
  for (char **Each = environ; Each && *Each && Room > 1; ++Each) {
    const Text Name = Text(*Each).takeUntil('=');
    if (Name == "TERM" || Name == "NO_COLOR") {
      *Into++ = *Each;
      --Room;
    }
  }
}

static int becomeTool(void *Argument) {
  const char *Variables[8] = {};
  const char **Rest = Variables;
  if (static_cast<Exchange *>(Argument)->OffersDesk)
    *Rest++ = DeskVariable;
  selectVariables(Rest, (sizeof(Variables) / sizeof(*Variables)) - 1);
  forEachToolPath([&](const char *Path) {
    const char *const Arguments[] = {Path, "report", "--live",
                                     Seen.terminated(), nullptr};
    systemCall(SYS_execve, Path, Arguments, Variables);
  });
  endProcess(127);
}

/// The program may have lowered its limits, or used them up.
static void liftLimits() {
  static constexpr int Resources[] = {RLIMIT_AS, RLIMIT_DATA, RLIMIT_NOFILE,
                                      RLIMIT_NPROC};
  for (int Resource : Resources) {
    rlimit64 Limit{};
    if (systemCall(SYS_prlimit64, 0, Resource, 0, &Limit) != 0)
      continue;
    Limit.rlim_cur = Limit.rlim_max;
    systemCall(SYS_prlimit64, 0, Resource, &Limit, 0);
  }
}

/// Leaves standard error, and a socket as standard input and output. Returns
/// the socket's other end, or a negative number.
static long connectDescriptors() {
  if (failed(systemCall(SYS_fcntl, 2, F_GETFD)))
    return -1;
  if (failed(systemCall(SYS_close_range, 3, ~0U, 0)))
    for (int Each = 3; Each < 16; ++Each)
      systemCall(SYS_close, Each);
  systemCall(SYS_close, 0);
  systemCall(SYS_close, 1);
  int Ends[2] = {};
  if (failed(systemCall(SYS_socketpair, AF_UNIX, SOCK_STREAM, 0, Ends)))
    return -1;
  const long Ours =
      systemCall(SYS_fcntl, 1, F_DUPFD_CLOEXEC, DeskDescriptor + 1);
  systemCall(SYS_dup3, 0, 1, 0);
  const timeval Patience{
      static_cast<time_t>(min<uint64_t>(Settings.ReportTimeoutS, INT32_MAX)),
      0};
  systemCall(SYS_setsockopt, Ours, SOL_SOCKET, SO_SNDTIMEO, &Patience,
             sizeof(Patience));
  systemCall(SYS_setsockopt, Ours, SOL_SOCKET, SO_RCVTIMEO, &Patience,
             sizeof(Patience));
  return Ours;
}

/// True while a pager, say, keeps the tool waiting.
static bool isErrorOutputFull() {
  pollfd Target{2, POLLOUT, 0};
  timespec AtOnce{};
  return systemCall(SYS_ppoll, &Target, 1, &AtOnce) == 0;
}

/// The answer is one line, which the tool ends when all else is done. Spaces in
/// it are only signs of life.
static bool readAnswer(long Socket, Exchange &With) {
  for (;;) {
    char Piece[256] = {};
    const long Size = systemCall(SYS_read, Socket, Piece, sizeof(Piece));
    if (Size == -EINTR || (Size == -EAGAIN && isErrorOutputFull()))
      continue;
    if (Size <= 0)
      return false;
    for (long I = 0; I < Size; ++I) {
      if (Piece[I] == '\n')
        return true;
      if (Piece[I] != ' ' && With.AnswerSize < sizeof(With.Answer))
        With.Answer[With.AnswerSize++] = Piece[I];
    }
  }
}

static void reap(long Child) {
  while (systemCall(SYS_wait4, Child, 0, __WALL, 0) == -EINTR)
    ;
}

static int goBetween(void *Argument) {
  Exchange &With = *static_cast<Exchange *>(Argument);
  // None of the program's handlers may run here, even for a fault.
  const uint64_t All = UINT64_MAX;
  systemCall(SYS_rt_sigprocmask, SIG_SETMASK, &All, 0, sizeof(All));
  // If SIGCHLD stayed ignored, the tool's pid could be reused before the kill.
  const uint64_t DefaultAction[4] = {};
  systemCall(SYS_rt_sigaction, SIGCHLD, DefaultAction, 0, sizeof(All));
  liftLimits();
  const long Socket = connectDescriptors();
  if (Socket < 0)
    endProcess(0);
  With.OffersDesk = With.OffersDesk && openDesk(With.Program);
  const int Tool = __clone(becomeTool, With.ToolStack + sizeof(With.ToolStack),
                           CLONE_VM | CLONE_VFORK | SIGCHLD, &With);
  if (Tool < 0)
    endProcess(0);
  systemCall(SYS_close, 0);
  systemCall(SYS_close, 1);
  With.Rendered = writeAll(static_cast<int>(Socket), With.Lines) &&
                  !failed(systemCall(SYS_shutdown, Socket, SHUT_WR)) &&
                  readAnswer(Socket, With);
  if (With.Rendered && With.OffersDesk && becomesResident(Tool))
    endProcess(0);
  systemCall(SYS_kill, Tool, SIGKILL);
  reap(Tool);
  endProcess(0);
}

/// qemu-user knows only children that send SIGCHLD. The signal is taken back,
/// unless one of the program's own children has sent it too.
static void runVisibly(void *Stack, Exchange &With) {
  // A desk that the go-between mapped would not be ours.
  With.OffersDesk = false;
  const uint64_t ChildSignal = signalBit(SIGCHLD);
  const int Child = __clone(goBetween, Stack, SIGCHLD, &With);
  if (Child < 0)
    return;
  reap(Child);
  siginfo_t Sent;
  const timespec AtOnce{};
  if (systemCall(SYS_rt_sigtimedwait, &ChildSignal, &Sent, &AtOnce,
                 sizeof(ChildSignal)) != SIGCHLD)
    return;
  Sent.si_pid = 0;
  systemCall(SYS_waitid, P_ALL, 0, &Sent, WEXITED | WNOHANG | WNOWAIT, 0);
  if (Sent.si_pid)
    systemCall(SYS_kill, processId(), SIGCHLD);
}

static bool startTool(Text Lines) {
  const long Mapped =
      systemCall(SYS_mmap, 0, sizeof(Exchange), PROT_READ | PROT_WRITE,
                 MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (failed(Mapped))
    return false;
  Exchange &With = *pointerTo<Exchange>(Mapped);
  With.Lines = Lines;
  With.Program = processId();
  With.OffersDesk = wantsResident();

  void *Stack = With.GoBetweenStack + sizeof(With.GoBetweenStack);
  const int Child =
      __clone(goBetween, Stack, CLONE_VM | CLONE_VFORK | CLONE_UNTRACED, &With);
  if (Child > 0)
    reap(Child);
  else if (errno == EINVAL)
    runVisibly(Stack, With);

  const bool Rendered = With.Rendered;
  if (Rendered)
    Seen << Text(With.Answer, With.AnswerSize);
  unmapPages(Mapped, sizeof(Exchange));
  return Rendered;
}

bool renderRecords(Text Lines) {
  // The tool would read source files with rights that the user may not have.
  if (!Settings.Symbolize || getauxval(AT_SECURE))
    return false;
  const int ProgramsError = errno;
  const Rendering Asked = askResident(Lines, Seen);
  const bool Rendered = Asked == Rendering::Done ||
                        (Asked == Rendering::NoTool && startTool(Lines));
  errno = ProgramsError;
  return Rendered;
}

} // namespace deadbyte
