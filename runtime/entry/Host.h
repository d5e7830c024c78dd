// Whose heap the process uses, and what follows for each instrumented module.
#ifndef DEADBYTE_RUNTIME_ENTRY_HOST_H
#define DEADBYTE_RUNTIME_ENTRY_HOST_H

#include "abi/ModuleInfo.h"
#include "runtime/base/Basics.h"

namespace deadbyte {

#ifdef DEADBYTE_STATIC
constexpr bool isKnownResident() { return true; }
constexpr bool isGuest() { return false; }
constexpr bool isSpareCopy() { return false; }
#else
enum Standing : unsigned char { Resident, Guest, Undecided };
inline constinit Standing OwnStanding = Undecided;
__attribute__((cold, preserve_most)) bool findStanding();

DEADBYTE_INLINE bool isKnownResident() {
  return loadRelaxed(OwnStanding) == Resident;
}

/// Whether the C library allocates without the runtime, which came in behind
/// it. The runtime's own malloc must then pass every call on: it can still be
/// reached, from a library that was opened with RTLD_DEEPBIND.
DEADBYTE_INLINE bool isGuest() {
  if (isKnownResident()) [[likely]]
    return false;
  return findStanding();
}

/// Whether another installed copy of the runtime gets the calls.
bool isSpareCopy();
#endif

/// The definition that the executable gets for a name.
void *findInHost(const char *Name);

/// To be called as each instrumented object starts.
void welcomeModule(const ModuleInfo &Info);

} // namespace deadbyte

#endif
