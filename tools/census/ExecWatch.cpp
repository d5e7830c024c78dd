#include "tools/census/ExecWatch.h"
#include <climits>
#include <deque>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/uio.h>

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
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, Architecture, 0, 4),
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_execve, 1, 0),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_execveat, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_USER_NOTIF),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
  const sock_fprog Program{std::size(Steps), Steps};
  // Linux 5.19 brought the last flag. Without it, any signal would make a call
  // fail for as long as it is held.
  return static_cast<int>(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER,
                                  SECCOMP_FILTER_FLAG_NEW_LISTENER |
                                      SECCOMP_FILTER_FLAG_SPEC_ALLOW |
                                      SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV,
                                  &Program));
}

int watchExecs() {
  const int Listener = installFilter();
  if (Listener >= 0 || errno != EACCES)
    return Listener;
  prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  return installFilter();
}

static std::optional<seccomp_notif> receive(int Listener) {
  seccomp_notif Call{};
  if (ioctl(Listener, SECCOMP_IOCTL_NOTIF_RECV, &Call) != 0)
    return std::nullopt;
  return Call;
}

static void letGo(int Listener, const seccomp_notif &Call) {
  seccomp_notif_resp Answer{Call.id, 0, 0, SECCOMP_USER_NOTIF_FLAG_CONTINUE};
  ioctl(Listener, SECCOMP_IOCTL_NOTIF_SEND, &Answer);
}

void waveExecsThrough(int Listener) {
  for (pollfd Wait{Listener, POLLIN, 0};
       poll(&Wait, 1, -1) < 0 || !(Wait.revents & (POLLHUP | POLLNVAL));)
    if (Wait.revents & POLLIN)
      if (const std::optional<seccomp_notif> Call = receive(Listener))
        letGo(Listener, *Call);
}

/// Up to Size bytes of another process, as far as they are mapped.
static std::string readMemory(int Pid, uint64_t Address, size_t Size) {
  std::string Bytes(Size, '\0');
  const iovec Here{Bytes.data(), Size};
  const iovec There{reinterpret_cast<void *>(Address), Size};
  Bytes.resize(
      std::max<ssize_t>(process_vm_readv(Pid, &Here, 1, &There, 1, 0), 0));
  return Bytes;
}

static std::string readString(int Pid, uint64_t Address, size_t MaxSize) {
  std::string Bytes = readMemory(Pid, Address, MaxSize);
  Bytes.resize(std::min(Bytes.size(), Bytes.find('\0')));
  return Bytes;
}

static std::string readWords(int Pid, uint64_t List) {
  constexpr size_t MaxWords = 64;
  const std::string Pointers = readMemory(Pid, List, MaxWords * sizeof(List));
  std::string Words;
  for (size_t At = 0;
       At + sizeof(List) <= Pointers.size() && Words.size() < MaxCommandBytes;
       At += sizeof(List)) {
    uint64_t Word = 0;
    memcpy(&Word, &Pointers[At], sizeof(Word));
    if (Word == 0)
      break;
    Words += readString(Pid, Word, MaxCommandBytes) + '\0';
  }
  return Words;
}

/// A path by which this process reaches the file that another names.
static std::string pathFrom(int Pid, int Folder, StringRef Path) {
  if (Path.consume_front("/proc/self/") ||
      Path.consume_front("/proc/thread-self/"))
    return procPath(Pid, Path);
  if (Path.consume_front("/dev/fd/"))
    return procPath(Pid, "fd/" + Path);
  // Links with absolute targets are followed from this process's root anyway.
  if (Path.starts_with("/"))
    return procPath(Pid, "root" + Path);
  const std::string Base = procPath(
      Pid, Folder == AT_FDCWD ? "cwd" : "fd/" + std::to_string(Folder));
  return Path.empty() ? Base : Base + "/" + Path.str();
}

static void report(const seccomp_notif &Call, LaunchReporter &Reporter) {
  const auto Pid = static_cast<int>(Call.pid);
  const bool HasFolder = Call.data.nr == SYS_execveat;
  const auto *Arguments = Call.data.args + HasFolder;
  // The memory of a process that has changed its user is closed to others.
  if (readMemory(Pid, Arguments[0], 1).empty())
    return Reporter.report(Pid, "", "");
  const int Folder = HasFolder ? static_cast<int>(Call.data.args[0]) : AT_FDCWD;
  Reporter.report(
      Pid, pathFrom(Pid, Folder, readString(Pid, Arguments[0], PATH_MAX)),
      readWords(Pid, Arguments[1]));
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
  // A signal can interrupt a call until it has been received, so receiving
  // comes before all else.
  std::deque<seccomp_notif> Held;
  while (true) {
    pollfd Waits[] = {{Listener, POLLIN, 0}, {StopEvent, POLLIN, 0}};
    poll(Waits, std::size(Waits), Held.empty() ? -1 : 0);
    if (Waits[0].revents & POLLIN && !Waits[1].revents) {
      if (const std::optional<seccomp_notif> Call = receive(Listener))
        Held.push_back(*Call);
    } else if (!Held.empty()) {
      report(Held.front(), Reporter);
      letGo(Listener, Held.front());
      Held.pop_front();
    } else if (Waits[0].revents & POLLHUP || Waits[1].revents) {
      return;
    }
  }
}

} // namespace deadbyte
