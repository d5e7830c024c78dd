// Starts the command so that it finds its process as it would without us.
#ifndef DEADBYTE_TOOLS_CENSUS_CHILD_H
#define DEADBYTE_TOOLS_CENSUS_CHILD_H

#include "tools/census/Launch.h"
#include "tools/census/Relay.h"
#include <csignal>

namespace deadbyte {

/// Takes over this process's signals, and remembers how they were. It must be
/// made before any thread or descriptor is.
class InheritedState {
public:
  InheritedState();
  void restore() const;
  /// These are blocked, to be taken with sigtimedwait.
  const sigset_t &handled() const { return Handled; }

private:
  sigset_t Handled;
  sigset_t Mask;
  sighandler_t OnChild;
};

struct Child {
  int Pid = -1;
  /// For an ExecWatch, without which the command stands still; or -1.
  int Listener = -1;
};

struct ChildSetup {
  llvm::ArrayRef<std::string> Command;
  const InheritedState &State;
  const Relay *Output;
  /// Whether to try a watch, and whether an outer census keeps one.
  bool Watch;
  bool WatchedAlready;
  /// Told of the command itself if nobody watches.
  LaunchReporter &Reporter;
};

llvm::Expected<Child> startChild(const ChildSetup &Setup);

} // namespace deadbyte

#endif
