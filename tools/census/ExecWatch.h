// Sees the programs that start in a process tree, through a seccomp filter that
// holds a call until a listener lets it go on. It only looks, and forbids
// nothing.
//
// The call is not exec itself: a signal handler could interrupt a held one, and
// no shell expects that. It is set_tid_address, which a C library makes once,
// before the new program can have a handler. A loader that fails earlier exits
// 127, so that call is held too.
#ifndef DEADBYTE_TOOLS_CENSUS_EXECWATCH_H
#define DEADBYTE_TOOLS_CENSUS_EXECWATCH_H

#include "tools/census/Launch.h"
#include <thread>

namespace deadbyte {

constexpr unsigned LoaderFailure = 127;

/// Puts the calling process and its descendants under watch. Returns the
/// listener, or -1 where the kernel refuses, as it does under another watch.
int watchExecs();

/// Lets calls go on unseen until the last watched process has ended. It makes
/// only system calls.
void waveExecsThrough(int Listener);

/// Reports the calls on a listener, from a thread of its own, while it lives.
class ExecWatch {
public:
  ExecWatch(int Listener, LaunchReporter &Reporter);
  ~ExecWatch();

private:
  void serve();

  const int Listener;
  const int StopEvent;
  LaunchReporter &Reporter;
  std::thread Server;
};

} // namespace deadbyte

#endif
