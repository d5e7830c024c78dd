#include "tools/census/ExecWatch.h"
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>

using namespace llvm;

namespace deadbyte {

#ifdef __x86_64__
constexpr uint32_t Architecture = AUDIT_ARCH_X86_64;
#else
constexpr uint32_t Architecture = AUDIT_ARCH_AARCH64;
#endif

static int installFilter() {
  sock_filter Steps[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, arch)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, Architecture, 0, 6),
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_set_tid_address, 3, 0),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_exit_group, 0, 3),
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, args)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, LoaderFailure, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_USER_NOTIF),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
  const sock_fprog Program{std::size(Steps), Steps};
  return static_cast<int>(
      syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER,
              SECCOMP_FILTER_FLAG_NEW_LISTENER | SECCOMP_FILTER_FLAG_SPEC_ALLOW,
              &Program));
}

int watchExecs() {
  const int Listener = installFilter();
  if (Listener >= 0 || errno != EACCES)
    return Listener;
  prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  return installFilter();
}

/// Shows each call to Look and lets it go on, until no watched process is left
/// or Stop can be read.
static void answerCalls(int Listener, int Stop,
                        function_ref<void(const seccomp_notif &)> Look) {
  pollfd Waits[] = {{Listener, POLLIN, 0}, {Stop, POLLIN, 0}};
  while (!(Waits[0].revents & (POLLHUP | POLLNVAL)) && !Waits[1].revents) {
    seccomp_notif Call{};
    if (poll(Waits, std::size(Waits), -1) < 0 || !(Waits[0].revents & POLLIN) ||
        ioctl(Listener, SECCOMP_IOCTL_NOTIF_RECV, &Call) != 0)
      continue;
    Look(Call);
    seccomp_notif_resp Answer{Call.id, 0, 0, SECCOMP_USER_NOTIF_FLAG_CONTINUE};
    ioctl(Listener, SECCOMP_IOCTL_NOTIF_SEND, &Answer);
  }
}

void waveExecsThrough(int Listener) {
  answerCalls(Listener, -1, [](const seccomp_notif &) {});
}

ExecWatch::ExecWatch(int Listener, LaunchReporter &Reporter)
    : Listener(Listener), StopEvent(eventfd(0, EFD_CLOEXEC)),
      Reporter(Reporter), Server([this] { serve(); }) {}

ExecWatch::~ExecWatch() {
  eventfd_write(StopEvent, 1);
  Server.join();
  close(StopEvent);
}

void ExecWatch::serve() {
  // Linux 6.6 and later then switch straight from a caller to this thread.
  constexpr auto SetFlags = SECCOMP_IOW(4, uint64_t);
  constexpr uint64_t SynchronousWakeUp = 1;
  ioctl(Listener, SetFlags, SynchronousWakeUp);
  answerCalls(Listener, StopEvent, [&](const seccomp_notif &Call) {
    Reporter.reportRunning(static_cast<int>(Call.pid),
                           /*Exiting=*/Call.data.nr == SYS_exit_group);
  });
}

} // namespace deadbyte
