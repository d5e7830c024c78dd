#include "runtime/entry/Host.h"
#include "runtime/census/Census.h"
#include "runtime/entry/Malloc.h"
#include "runtime/libc/Check.h"
#include "runtime/libc/Symbols.h"
#include "runtime/platform/Linux.h"
#include "runtime/record/Record.h"
#include "runtime/stack/Modules.h"

#include <dlfcn.h>
#include <link.h>

namespace deadbyte {

#ifdef DEADBYTE_STATIC
void *findInHost(const char * /*Name*/) { return nullptr; }
#else
bool findStanding() {
  if (loadRelaxed(OwnStanding) == Undecided)
    storeRelaxed(OwnStanding, libc::comesAfterLibc() ? Guest : Resident);
  return loadRelaxed(OwnStanding) == Guest;
}

bool isSpareCopy() {
  void (*volatile Bound)(const ModuleInfo *) = __deadbyte_register_v1;
  return findModule(reinterpret_cast<uintptr_t>(Bound)) !=
         findModule(addressOf(&OwnStanding));
}

void *findInHost(const char *Name) { return dlsym(_r_debug.r_map, Name); }
#endif

static void explainLostMalloc() {
  const link_map *Definer = libc::definerOf("malloc");
  Text Library = Definer ? Definer->l_name : "";
  GrowingOutput Cause;
  if (Library.empty())
    Cause << "the program defines its own malloc";
  else
    Cause << "malloc comes from " << Library;
  census::noteSwitchedOff("heap", Cause.text());
  GrowingOutput Message;
  Message << "deadbyte: warning: " << Cause.text()
          << ", so overflows and leaks go unchecked\n  ";
  if (Library.empty())
    Message << "Build without it, or have it pass its calls on to "
               "__libc_malloc and __libc_free.\n";
  else if (Library.contains("/libc.so."))
    Message << "Link with deadbyte's arguments ahead of -lc.\n";
  else
    Message << "Take that library out of LD_PRELOAD and the link, or link "
               "deadbyte ahead of it.\n";
  writeError(Message.text());
}

/// A census that passes must not be taken to say more than it does.
static void notePlainHost() {
  GrowingOutput Message;
  Message << programPath()
          << " keeps its own malloc, so overflows and leaks go unchecked; try "
             "deadbyte run --preload";
  Record(Message.text()).send();
}

void welcomeModule(const ModuleInfo &Info) {
  libc::noteChecksOfModule(Info.Checks & AccessChecks);
  static int Latest = -1;
  int Index = findModule(addressOf(&Info));
  if (Index < 0 || Index == Latest)
    return;
  Latest = Index;
  // A guest hears of no dlclose, so another library may have been here.
  if (isGuest())
    forgetCodeAddresses();
  if (ownsMalloc())
    return;
  static bool Explained;
  if (moduleAt(Index).Path == programPath())
    explainLostMalloc();
  else if (census::active() && !Explained)
    notePlainHost();
  Explained = true;
}

} // namespace deadbyte
