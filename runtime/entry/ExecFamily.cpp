#include "runtime/entry/ExecFamily.h"
#include "runtime/libc/Next.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <sys/syscall.h>
#include <unistd.h>

using namespace deadbyte;

// NOLINTBEGIN(readability-identifier-naming)
DEADBYTE_ORIGINAL(originalExecve, execve, __execve)
DEADBYTE_ORIGINAL(originalExecvpe, execvpe, __execvpe)
DEADBYTE_ORIGINAL(originalExecveat, execveat, __deadbyte_execveat)

#ifdef DEADBYTE_STATIC
/// The C library has no second name for this one.
int __deadbyte_execveat(int Folder, const char *Path, char *const *Arguments,
                        char *const *Environment, int Flags) noexcept {
  return static_cast<int>(
      syscall(SYS_execveat, Folder, Path, Arguments, Environment, Flags));
}
#endif
// NOLINTEND(readability-identifier-naming)

/// Later, the first call might come from a signal handler.
__attribute__((constructor)) static void findOriginals() {
  originalExecve();
  originalExecvpe();
  originalExecveat();
}

int deadbyte::forwardExec(const ExecCall &Call) {
  if (Call.How == ExecCall::InFolder)
    return originalExecveat()(Call.Folder, Call.Path, Call.Arguments,
                              Call.Environment, Call.Flags);
  return (Call.How == ExecCall::AtPath ? originalExecve() : originalExecvpe())(
      Call.Path, Call.Arguments, Call.Environment);
}

static int execList(ExecCall::Form How, const char *Path, const char *First,
                    va_list Rest, bool EnvironmentFollows = false) {
  size_t Count = 1;
  va_list Counted;
  va_copy(Counted, Rest);
  while (va_arg(Counted, char *))
    ++Count;
  va_end(Counted);
  auto **Arguments =
      static_cast<char **>(__builtin_alloca((Count + 1) * sizeof(char *)));
  Arguments[0] = const_cast<char *>(First);
  for (size_t I = 1; I <= Count; ++I)
    Arguments[I] = va_arg(Rest, char *);
  return interceptExec({How, Path, Arguments,
                        EnvironmentFollows ? va_arg(Rest, char **) : environ});
}

#define DEADBYTE_EXEC_LIST(Name, How, EnvironmentFollows)                      \
  DEADBYTE_REPLACEABLE int Name(const char *Path, const char *First,           \
                                ...) noexcept {                                \
    va_list Rest;                                                              \
    va_start(Rest, First);                                                     \
    int Result = execList(How, Path, First, Rest, EnvironmentFollows);         \
    va_end(Rest);                                                              \
    return Result;                                                             \
  }

DEADBYTE_EXEC_LIST(execl, ExecCall::AtPath, false)
DEADBYTE_EXEC_LIST(execle, ExecCall::AtPath, true)
DEADBYTE_EXEC_LIST(execlp, ExecCall::SearchPath, false)

DEADBYTE_REPLACEABLE int execve(const char *Path, char *const *Arguments,
                                char *const *Environment) noexcept {
  return interceptExec({ExecCall::AtPath, Path, Arguments, Environment});
}

DEADBYTE_REPLACEABLE int execv(const char *Path,
                               char *const *Arguments) noexcept {
  return interceptExec({ExecCall::AtPath, Path, Arguments, environ});
}

DEADBYTE_REPLACEABLE int execvpe(const char *Name, char *const *Arguments,
                                 char *const *Environment) noexcept {
  return interceptExec({ExecCall::SearchPath, Name, Arguments, Environment});
}

DEADBYTE_REPLACEABLE int execvp(const char *Name,
                                char *const *Arguments) noexcept {
  return interceptExec({ExecCall::SearchPath, Name, Arguments, environ});
}

DEADBYTE_REPLACEABLE int execveat(int Folder, const char *Path,
                                  char *const *Arguments,
                                  char *const *Environment,
                                  int Flags) noexcept {
  return interceptExec(
      {ExecCall::InFolder, Path, Arguments, Environment, Folder, Flags});
}

DEADBYTE_REPLACEABLE int fexecve(int File, char *const *Arguments,
                                 char *const *Environment) noexcept {
  if (File < 0) {
    errno = EINVAL;
    return -1;
  }
  return interceptExec(
      {ExecCall::InFolder, "", Arguments, Environment, File, AT_EMPTY_PATH});
}
