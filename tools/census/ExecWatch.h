// Sees every exec in a process tree, through a seccomp filter that holds each
// call until a listener lets it go on. It only looks, and forbids nothing.
#ifndef DEADBYTE_TOOLS_CENSUS_EXECWATCH_H
#define DEADBYTE_TOOLS_CENSUS_EXECWATCH_H

#include "tools/census/Launch.h"
#include <thread>

namespace deadbyte {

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
