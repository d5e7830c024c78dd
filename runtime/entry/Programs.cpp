// The C library's ways to start another program.
#include "runtime/block/Serial.h"
#include "runtime/census/Census.h"
#include "runtime/entry/ExecFamily.h"
#include "runtime/entry/Signals.h"
#include "runtime/libc/Next.h"

#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>

using namespace deadbyte;

int deadbyte::interceptExec(const ExecCall &Call) {
  if (census::active())
    census::beforeExec(Call.Path, Call.Arguments, allocationCount());
  const SignalsToInherit Passed;
  int Result = forwardExec(Call);
  census::afterFailedExec();
  return Result;
}

// NOLINTBEGIN(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
DEADBYTE_ORIGINAL(originalSpawn, posix_spawn, __posix_spawn)
DEADBYTE_ORIGINAL(originalSearchingSpawn, posix_spawnp, __posix_spawnp)
DEADBYTE_ORIGINAL(originalSystem, system, __libc_system)
DEADBYTE_ORIGINAL(originalPopen, popen, _IO_new_popen)

/// Later, dlsym would clear what dlerror has to say, or wait for the loader.
__attribute__((constructor)) static void findOriginals() {
  originalSpawn();
  originalSearchingSpawn();
  originalSystem();
  originalPopen();
}

#define DEADBYTE_SPAWN(Name, Original)                                         \
  DEADBYTE_REPLACEABLE int Name(pid_t *Child, const char *Path,                \
                                const posix_spawn_file_actions_t *Actions,     \
                                const posix_spawnattr_t *Attributes,           \
                                char *const *Arguments, char *const *Given) {  \
    const SignalsToInherit Passed;                                             \
    return Original()(Child, Path, Actions, Attributes, Arguments, Given);     \
  }
DEADBYTE_SPAWN(posix_spawn, originalSpawn)
DEADBYTE_SPAWN(posix_spawnp, originalSearchingSpawn)

DEADBYTE_REPLACEABLE int system(const char *Command) {
  // This lasts too long for SIGSEGV to be really ignored, so the shell does it.
  if (Command && programIgnoresFaults()) {
    const Text Prefix = "trap '' SEGV; ";
    GrowingOutput Script;
    Script << Prefix << Command << '\0';
    if (Script.size() > Prefix.size() + Text(Command).size()) {
      const SignalsToInherit Passed(/*Except=*/signalBit(SIGSEGV));
      return originalSystem()(Script.data());
    }
  }
  const SignalsToInherit Passed;
  return originalSystem()(Command);
}

DEADBYTE_REPLACEABLE FILE *popen(const char *Command, const char *Mode) {
  const SignalsToInherit Passed;
  return originalPopen()(Command, Mode);
}
// NOLINTEND(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
