#include "runtime/platform/Environment.h"
#include "runtime/base/Bytes.h"
#include "runtime/base/Options.h"
#include "runtime/platform/Linux.h"

#include <sys/auxv.h>
#include <unistd.h>

// NOLINTNEXTLINE(readability-identifier-naming,bugprone-reserved-identifier)
extern "C" void *__libc_stack_end;

namespace deadbyte {

/// Until libc's constructor has run, the variables are only on the first stack,
/// after the count of arguments and the arguments.
static char **environment() {
  if (environ)
    return environ;
  auto *Start = static_cast<char **>(__libc_stack_end);
  return Start + addressOf(Start[0]) + 2;
}

void loadOptions() {
  static bool Loaded;
  if (__atomic_exchange_n(&Loaded, true, __ATOMIC_ACQ_REL))
    return;
  // A setuid program must not write files that its caller names.
  if (getauxval(AT_SECURE))
    return;
  Text List = findVariable(environment(), "DEADBYTE_OPTIONS");
  if (List.empty())
    return;
  // Daemons overwrite their environment with their title.
  char *Copy = allocateZeroed<char>(List.size());
  copyBytes(Copy, List.data(), List.size());
  FixedOutput<512> Error;
  Error << "DEADBYTE_OPTIONS: ";
  if (!parseOptions({Copy, List.size()}, Settings, Error))
    fatal(Error.text());
  if (Settings.Help) {
    ErrorOutput Out;
    listOptions(Out);
  }
}

} // namespace deadbyte
