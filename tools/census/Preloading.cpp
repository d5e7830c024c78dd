#include "tools/census/Preloading.h"
#include "abi/Preload.h"
#include "tools/support/Install.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"

using namespace llvm;

namespace deadbyte {

/// The loader splits LD_PRELOAD at spaces and colons, and expands dollars.
static bool suitsLoader(StringRef Path) {
  return Path.find_first_of(" :$\n") == StringRef::npos;
}

Expected<std::string> Preloading::loadableFolder() {
  const std::string Folder = installedPath("lib/deadbyte");
  for (const char *File : {PreloadShimFile, PreloadRuntimeFile})
    if (!sys::fs::exists(Folder + "/" + File))
      return createStringError(Folder + "/" + File +
                               " is missing; install deadbyte again");
  if (suitsLoader(Folder))
    return Folder;
  constexpr StringLiteral Model = "deadbyte-%%%%%%%%%%%%";
  SmallString<128> Path;
  sys::fs::createUniquePath(Model, Path, /*MakeAbsolute=*/true);
  if (!suitsLoader(Path))
    sys::fs::createUniquePath("/tmp/" + Model, Path, /*MakeAbsolute=*/false);
  if (const std::error_code Failed = sys::fs::create_link(Folder, Path))
    return createFileError(Path, Failed);
  return Link = Path.str();
}

Error Preloading::enable(ArrayRef<std::string> Patterns) {
  const std::string Lines = join(Patterns, "\n");
  // The patterns of a census around this one stay in force.
  std::string Setting = StringRef(getenv(PreloadVariable)).str();
  std::string Libraries = StringRef(getenv("LD_PRELOAD")).str();
  if (Setting.empty())
    if (Error Failure = loadableFolder().moveInto(Setting))
      return Failure;
  const std::string Folder = Setting.substr(0, Setting.find('\n'));
  Setting += "\n" + Lines;
  if (Setting.size() > MaxPreloadBytes)
    return createStringError("the patterns of --preload are longer than " +
                             Twine(MaxPreloadBytes) + " bytes");
  const auto Prepend = [&](const char *File) {
    const std::string Path = Folder + "/" + File;
    if (!StringRef(Libraries).contains(Path))
      Libraries = Libraries.empty() ? Path : Path + ":" + Libraries;
  };
  Prepend(PreloadShimFile);
  if (is_contained(Patterns, EveryProgram))
    Prepend(PreloadRuntimeFile);
  setenv(PreloadVariable, Setting.c_str(), /*replace=*/1);
  setenv("LD_PRELOAD", Libraries.c_str(), /*replace=*/1);
  return Error::success();
}

Preloading::~Preloading() {
  if (!Link.empty())
    std::ignore = sys::fs::remove(Link);
}

} // namespace deadbyte
