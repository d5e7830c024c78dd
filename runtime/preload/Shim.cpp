// The library that `deadbyte run --preload` puts into every program. It brings
// the runtime into those that a pattern names, and passes itself on to children
// whatever environment they are given. It never allocates.
#include "abi/Preload.h"
#include "runtime/entry/ExecFamily.h"
#include "runtime/libc/Next.h"
#include "runtime/platform/Linux.h"

#include <fcntl.h>
#include <limits.h>
#include <spawn.h>
#include <sys/auxv.h>
#include <sys/stat.h>

using namespace deadbyte;

constexpr Text LoaderVariable = "LD_PRELOAD";

// Copies, because a program may clear or overwrite its environment.
static char Setting[MaxPreloadBytes + 1];
static Text Folder;
static bool ChecksEveryProgram;

static bool anyPattern(FunctionRef<bool(const char *)> Test) {
  Text Lines = Setting;
  for (Lines.takeUntil('\n'); !Lines.empty();) {
    FixedOutput<MaxPreloadBytes> Pattern;
    if (Test((Pattern << Lines.takeUntil('\n')).terminated()))
      return true;
  }
  return false;
}

static bool assigns(const char *Entry, Text Name) {
  return Text(Entry).takeUntil('=') == Name;
}

static bool lists(Text Libraries, Text File) {
  FixedOutput<PATH_MAX> Path;
  return Libraries.contains((Path << Folder << '/' << File).text());
}

/// Calls Use with a copy of Given that preloads the shim, and the runtime too
/// if asked.
static int withPreload(char *const *Given, bool WithRuntime,
                       FunctionRef<int(char *const *)> Use) {
  if (Folder.empty())
    return Use(Given);
  const Text Libraries = findVariable(Given, LoaderVariable);
  const size_t ListSize = Libraries.size() + (2 * Folder.size()) + 128;
  Output List(static_cast<char *>(__builtin_alloca(ListSize)), ListSize);
  List << LoaderVariable << '=';
  if (WithRuntime && !lists(Libraries, PreloadRuntimeFile))
    List << Folder << '/' << PreloadRuntimeFile << ':';
  if (!lists(Libraries, PreloadShimFile))
    List << Folder << '/' << PreloadShimFile << (Libraries.empty() ? "" : ":");
  List << Libraries;

  size_t Count = 0;
  while (Given && Given[Count])
    ++Count;
  auto **Copy = static_cast<const char **>(
      __builtin_alloca((Count + 3) * sizeof(char *)));
  size_t Size = 0;
  for (size_t I = 0; I < Count; ++I)
    if (!assigns(Given[I], LoaderVariable))
      Copy[Size++] = Given[I];
  Copy[Size++] = List.terminated();
  const size_t SettingSize = Text(Setting).size() + sizeof(PreloadVariable) + 1;
  Output Restored(static_cast<char *>(__builtin_alloca(SettingSize)),
                  SettingSize);
  if (findVariable(Given, PreloadVariable).empty())
    Copy[Size++] = (Restored << PreloadVariable << '=' << Setting).terminated();
  Copy[Size] = nullptr;
  return Use(const_cast<char *const *>(Copy));
}

int deadbyte::interceptExec(const ExecCall &Call) {
  return withPreload(Call.Environment, ChecksEveryProgram,
                     [&](char *const *Environment) {
                       ExecCall Changed = Call;
                       Changed.Environment = Environment;
                       return forwardExec(Changed);
                     });
}

#define DEADBYTE_SPAWN(Name)                                                   \
  DEADBYTE_EXPORT int Name(pid_t *Child, const char *Path,                     \
                           const posix_spawn_file_actions_t *Actions,          \
                           const posix_spawnattr_t *Attributes,                \
                           char *const *Arguments, char *const *Given) {       \
    auto *Next = reinterpret_cast<decltype(Name) *>(libc::findNext(#Name));    \
    return withPreload(Given, ChecksEveryProgram, [&](char *const *Changed) {  \
      return Next(Child, Path, Actions, Attributes, Arguments, Changed);       \
    });                                                                        \
  }
DEADBYTE_SPAWN(posix_spawn)
DEADBYTE_SPAWN(posix_spawnp)

/// The path that the kernel was given, which keeps the process's name, unless
/// that was a script.
static const char *pathToRestart() {
  const char *Given = pointerTo<const char>(getauxval(AT_EXECFN));
  struct stat Named{};
  struct stat Running{};
  if (stat(programPath(), &Running) != 0)
    return "/proc/self/exe";
  return stat(Given, &Named) == 0 && Named.st_dev == Running.st_dev &&
                 Named.st_ino == Running.st_ino
             ? Given
             : programPath();
}

/// Keeps the runtime out of the children that no pattern names.
static void dropRuntime(Text Libraries) {
  Text Rest = Libraries;
  if (lists(Rest.takeUntil(':'), PreloadRuntimeFile))
    memmove(const_cast<char *>(Libraries.data()), Rest.data(), Rest.size() + 1);
}

// The library is linked to run this before any other constructor, so a program
// that is started again has done nothing yet.
__attribute__((constructor)) static void start(int /*Count*/, char **Arguments,
                                               char **Environment) {
  Output(Setting, MaxPreloadBytes)
      << findVariable(Environment, PreloadVariable);
  Folder = Text(Setting).takeUntil('\n');
  ChecksEveryProgram =
      anyPattern([](Text Pattern) { return Pattern == EveryProgram; });
  const Text Libraries = findVariable(Environment, LoaderVariable);
  if (lists(Libraries, PreloadRuntimeFile)) {
    if (!ChecksEveryProgram)
      dropRuntime(Libraries);
    return;
  }
  // A loader that was run as a program has used up some of the arguments.
  if (getauxval(AT_BASE) != 0 && anyPattern([&](const char *Pattern) {
        return namesProgram(Pattern, programPath(), Arguments[0]);
      }))
    withPreload(Environment, true, [&](char *const *Changed) {
      return static_cast<int>(
          systemCall(SYS_execve, pathToRestart(), Arguments, Changed));
    });
}
