// What happens when the runtime is loaded, and when an instrumented module is.
// The heap does not wait for any of it: it starts on first use.
#include "abi/ModuleInfo.h"
#include "runtime/census/Census.h"
#include "runtime/entry/Crash.h"
#include "runtime/entry/Exit.h"
#include "runtime/entry/Fork.h"
#include "runtime/entry/Host.h"
#include "runtime/entry/Leaks.h"
#include "runtime/entry/Malloc.h"
#include "runtime/leak/LeakCheck.h"
#include "runtime/platform/Environment.h"
#include "runtime/platform/Linux.h"
#include "runtime/stack/Modules.h"

using namespace deadbyte;

#ifdef DEADBYTE_STATIC
static constexpr bool IsStatic = true;
#else
static constexpr bool IsStatic = false;
#endif

// In a static link this must run before the modules register, at priority 1.
__attribute__((constructor(IsStatic ? 0 : 101))) static void
start(int /*Count*/, char **Arguments, char **Environment) {
  if (isSpareCopy())
    return;
  loadOptions();
  census::join(Arguments, Environment);
  claimProcess();
  watchFork();
  const bool OwnsHeap = ownsMalloc();
  watchExit(/*Late=*/IsStatic || !OwnsHeap);
  // A host that keeps its own heap keeps its signals too.
  if (!OwnsHeap)
    return;
  leak::enableChecks(
      /*Preloaded=*/findVariable(Environment, "LD_PRELOAD")
          .contains("deadbyte"));
  watchCrashes();
  watchLeakSignal();
}

DEADBYTE_EXPORT void __deadbyte_register_v1(const ModuleInfo *Info) {
  const int Index = findModule(addressOf(Info));
  if (Text(Info->Magic, sizeof(Info->Magic)) != ModuleInfoMagic) {
    GrowingOutput Error;
    Error << (Index >= 0 ? moduleAt(Index).Path : "a module")
          << " was built by another version of deadbyte than this runtime; "
             "rebuild it, or link with the copy that compiled it";
    fatal(Error.text());
  }
  if (Index >= 0)
    moduleAt(Index).Instrumented = true;
  leak::noteInstrumentedModule();
  census::noteModule(*Info);
  welcomeModule(*Info);
}
