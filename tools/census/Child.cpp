#include "tools/census/Child.h"
#include "tools/census/ExecWatch.h"
#include "tools/support/ShellWords.h"
#include <sys/socket.h>

using namespace llvm;

namespace deadbyte {

InheritedState::InheritedState() : OnChild(signal(SIGCHLD, SIG_DFL)) {
  // A closed standard stream is closed again by exec, and meanwhile no file of
  // ours can take its number.
  for (int Descriptor = 0; Descriptor <= STDERR_FILENO; ++Descriptor)
    if (fcntl(Descriptor, F_GETFD) < 0)
      open("/dev/null", O_RDWR | O_CLOEXEC);
  sigemptyset(&Handled);
  for (const int Signal :
       {SIGCHLD, SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2, SIGALRM}) {
    struct sigaction Action{};
    sigaction(Signal, nullptr, &Action);
    if (Action.sa_handler != SIG_IGN)
      sigaddset(&Handled, Signal);
  }
  // With these two blocked, a write fails instead of ending the census.
  sigset_t Blocked = Handled;
  sigaddset(&Blocked, SIGPIPE);
  sigaddset(&Blocked, SIGXFSZ);
  sigprocmask(SIG_BLOCK, &Blocked, &Mask);
}

void InheritedState::restore() const {
  signal(SIGCHLD, OnChild);
  sigprocmask(SIG_SETMASK, &Mask, nullptr);
}

namespace {
/// A message that carries one descriptor.
struct Envelope {
  char Byte = 0;
  iovec Body{&Byte, 1};
  alignas(cmsghdr) char Control[CMSG_SPACE(sizeof(int))] = {};
  msghdr Message{nullptr, 0, &Body, 1, Control, sizeof(Control), 0};
};
} // namespace

static void sendDescriptor(int Socket, int Descriptor) {
  Envelope Out;
  cmsghdr *Header = CMSG_FIRSTHDR(&Out.Message);
  Header->cmsg_len = CMSG_LEN(sizeof(Descriptor));
  Header->cmsg_level = SOL_SOCKET;
  Header->cmsg_type = SCM_RIGHTS;
  memcpy(CMSG_DATA(Header), &Descriptor, sizeof(Descriptor));
  sendmsg(Socket, &Out.Message, 0);
}

static int receiveDescriptor(int Socket) {
  Envelope In;
  int Descriptor = -1;
  if (recvmsg(Socket, &In.Message, MSG_CMSG_CLOEXEC) > 0)
    if (const cmsghdr *Header = CMSG_FIRSTHDR(&In.Message))
      memcpy(&Descriptor, CMSG_DATA(Header), sizeof(Descriptor));
  return Descriptor;
}

[[noreturn]] static void becomeCommand(const ChildSetup &Setup, int Socket) {
  const std::string &Name = Setup.Command.front();
  const int Listener = Setup.Watch && !Setup.WatchedAlready ? watchExecs() : -1;
  if (Listener >= 0) {
    sendDescriptor(Socket, Listener);
    close(Listener);
  } else if (!Setup.WatchedAlready) {
    Setup.Reporter.reportOwn(Setup.Command);
  }
  close(Socket);
  if (Setup.Output)
    Setup.Output->connect();
  Setup.State.restore();
  const std::error_code Failed = execute(Setup.Command);
  errs() << "deadbyte: error: cannot run " << Name << ": " << Failed.message()
         << '\n';
  // As a shell would.
  _exit(Failed == std::errc::no_such_file_or_directory ? 127 : 126);
}

Expected<Child> startChild(const ChildSetup &Setup) {
  int Ends[2] = {-1, -1};
  Child Started;
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, Ends) != 0 ||
      (Started.Pid = fork()) < 0)
    return createFileError(Setup.Command.front(), errnoAsErrorCode());
  if (Started.Pid == 0)
    becomeCommand(Setup, Ends[1]);
  close(Ends[1]);
  Started.Listener = receiveDescriptor(Ends[0]);
  close(Ends[0]);
  return Started;
}

} // namespace deadbyte
