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
  return Left.getArch() == Right.getArch() &&
         Left.getSubArch() == Right.getSubArch() &&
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

static Error missing(const Twine &What, const Twine &Path) {
  return createStringError(What + " is missing: there is no '" + Path +
                           "'; reinstall deadbyte, or copy its whole folder");
}

Expected<Arguments> Target::read(StringRef File) const {
  std::string Path = Folder + "/" + File.str();
  if (!sys::fs::exists(Path))
    return missing("a part of deadbyte", Path);
  BumpPtrAllocator Storage;
  SmallVector<const char *> Words;
  if (Error Failure = cl::ExpansionContext(Storage, cl::tokenizeConfigFile)
                          .readConfigFile(Path, Words))
    return Failure;
  return Arguments(Words.begin(), Words.end());
}

Expected<Arguments> Target::compileArguments() const {
  return read("compile.args");
}

Expected<Arguments> Target::linkArguments() const { return read("link.args"); }

} // namespace deadbyte
