// Funnels every form of exec into one call. The runtime and the preload shim
// both link this, and each defines interceptExec.
#ifndef DEADBYTE_RUNTIME_ENTRY_EXECFAMILY_H
#define DEADBYTE_RUNTIME_ENTRY_EXECFAMILY_H

namespace deadbyte {

struct ExecCall {
  enum Form : unsigned char { AtPath, SearchPath, InFolder };

  Form How;
  const char *Path;
  char *const *Arguments;
  char *const *Environment;
  /// The further arguments of execveat.
  int Folder = 0;
  int Flags = 0;
};

/// May run after vfork and in a signal handler.
int interceptExec(const ExecCall &Call);
/// Passes a call on to the next library that defines it.
int forwardExec(const ExecCall &Call);

} // namespace deadbyte

#endif
