#include "tools/census/Standby.h"
#include "tools/census/ExecWatch.h"
#include <csignal>
#include <sys/socket.h>
#include <sys/wait.h>

namespace deadbyte {

/// Runs in a copy of a process that had threads, so it makes only system calls.
[[noreturn]] static void standBy(int Socket, int Listener) {
  // Whoever reads the collector's output must not wait for this process.
  dup2(Socket, 0);
  dup2(Listener < 0 ? Socket : Listener, 1);
  closefrom(2);
  for (int Signal = 0; read(0, &Signal, sizeof(Signal)) > 0;) {
    sigset_t One;
    sigemptyset(&One);
    sigaddset(&One, Signal);
    const timespec NoWait{};
    const bool Got = sigtimedwait(&One, nullptr, &NoWait) == Signal;
    send(0, &Got, sizeof(Got), MSG_NOSIGNAL);
  }
  if (Listener >= 0)
    waveExecsThrough(1);
  syscall(SYS_exit, 0);
  __builtin_unreachable();
}

Standby::Standby(int Listener) {
  int Ends[2] = {-1, -1};
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, Ends) != 0)
    return;
  // A child that signals nothing at its end is hidden from wait().
  Pid = static_cast<int>(syscall(SYS_clone, 0L, 0L, 0L, 0L, 0L));
  if (Pid == 0)
    standBy(Ends[1], Listener);
  close(Ends[1]);
  Socket = Ends[0];
}

Standby::~Standby() {
  if (Pid > 0 && !OnDuty) {
    kill(Pid, SIGKILL);
    waitpid(Pid, nullptr, __WCLONE);
  }
  close(Socket);
}

bool Standby::alsoGot(int Signal) const {
  bool Got = false;
  return send(Socket, &Signal, sizeof(Signal), MSG_NOSIGNAL) > 0 &&
         read(Socket, &Got, sizeof(Got)) > 0 && Got;
}

} // namespace deadbyte
