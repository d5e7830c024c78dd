#include "tools/driver/Target.h"

#include "tools/support/Install.h"

#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/TargetParser/Host.h"
#include "llvm/TargetParser/Triple.h"

using namespace llvm;

namespace deadbyte {

static bool isSameTarget(StringRef LeftName, StringRef RightName) {
  Triple Left(Triple::normalize(LeftName));
  Triple Right(Triple::normalize(RightName));
  auto Environment = [](const Triple &Of) {
    return Of.isOSLinux() && !Of.hasEnvironment() ? Triple::GNU
                                                  : Of.getEnvironment();
  };
  auto Arch = [](const Triple &Of) {
    return Of.getArch() == Triple::arm ? Triple::thumb : Of.getArch();
  };
  return Arch(Left) == Arch(Right) && Left.getSubArch() == Right.getSubArch() &&
         Left.getOS() == Right.getOS() &&
         Environment(Left) == Environment(Right);
}

Expected<Target> Target::find(StringRef Name) {
  std::string Root = installedPath("lib/deadbyte");
  std::string Known = sys::getProcessTriple();
  if (Name.empty() || isSameTarget(Name, Known))
    return Target(Root);

  std::error_code Failure;
  for (sys::fs::directory_iterator Entry(Root, Failure), End;
       !Failure && Entry != End; Entry.increment(Failure)) {
    if (!sys::fs::exists(Entry->path() + "/link.args"))
      continue;
    StringRef Built = sys::path::filename(Entry->path());
    if (isSameTarget(Name, Built))
      return Target(Entry->path());
    Known += (", " + Built).str();
  }
  return createStringError(
      "no runtime for the target '" + Name + "'; this copy has " + Known +
      ". A target's runtime is built when its C library is installed: see "
      "docs/building.md");
}

static Error require(StringRef What, const Twine &Path) {
  if (sys::fs::exists(Path))
    return Error::success();
  return createStringError(What + " is missing: there is no '" + Path +
                           "'; reinstall deadbyte, or copy its whole folder");
}

static Error readArguments(const Twine &Path, Arguments &Into) {
  if (Error Failure = require("a list of arguments", Path))
    return Failure;
  BumpPtrAllocator Storage;
  SmallVector<const char *> Words;
  Error Failure = cl::ExpansionContext(Storage, cl::tokenizeConfigFile)
                      .readConfigFile(Path.str(), Words);
  Into.insert(Into.end(), Words.begin(), Words.end());
  return Failure;
}

Expected<Arguments> Target::arguments(bool ToCompile, bool ToLink) const {
  Arguments Words;
  if (ToCompile)
    if (Error Failure = readArguments(Folder + "/compile.args", Words))
      return Failure;
  if (!ToLink)
    return Words;
  // Bare metal has no shared library.
  bool IsShared = sys::fs::exists(Folder + "/libdeadbyte-link.so");
  if (Error Failure = require("the runtime", Folder + "/libdeadbyte" +
                                                 (IsShared ? ".so" : ".a")))
    return Failure;
  if (Error Failure = readArguments(Folder + "/link.args", Words))
    return Failure;
  return Words;
}

} // namespace deadbyte
