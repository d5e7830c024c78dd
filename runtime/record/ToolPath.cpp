#include "runtime/record/ToolPath.h"
#include "runtime/platform/Linux.h"
#include "runtime/stack/Modules.h"

#include <limits.h>
#include <unistd.h>

/// The folder of the plugin that compiled the program. A runtime that is linked
/// statically has no path of its own to start from.
extern "C" __attribute__((weak, visibility("default")))
const char __deadbyte_home[];

namespace deadbyte {

static Text runtimeFolder() {
#ifdef DEADBYTE_STATIC
  return __deadbyte_home;
#else
  static const char Anchor = 0;
  const int Index = findModule(addressOf(&Anchor));
  const Text Path = Index < 0 ? Text() : moduleAt(Index).Path;
  size_t Size = Path.size();
  while (Size && Path[Size - 1] != '/')
    --Size;
  return {Path.data(), Size};
#endif
}

void forEachToolPath(FunctionRef<void(const char *)> Try) {
  auto TryJoined = [&](Text Front, Text Back) {
    FixedOutput<PATH_MAX> Path;
    Try((Path << Front << Back).terminated());
  };
  if (!Settings.ReportTool.empty()) {
    TryJoined(Settings.ReportTool, "");
    return;
  }
  if (const Text Folder = runtimeFolder(); !Folder.empty()) {
    TryJoined(Folder, "/../../bin/deadbyte");
    // Another target's runtime lies one folder deeper.
    TryJoined(Folder, "/../../../bin/deadbyte");
  }
  for (Text Rest = findVariable(environ, "PATH"); !Rest.empty();)
    if (const Text Folder = Rest.takeUntil(':'); Folder.startsWith("/"))
      TryJoined(Folder, "/deadbyte");
}

} // namespace deadbyte
