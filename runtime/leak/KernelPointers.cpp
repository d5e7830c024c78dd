#include "runtime/leak/KernelPointers.h"
#include "runtime/platform/Linux.h"
#include "runtime/platform/Proc.h"

#include <fcntl.h>

namespace deadbyte::leak {

static bool isEpoll(int Descriptor) {
  FixedOutput<48> Path;
  Path << "/proc/thread-self/fd/" << Descriptor;
  char Target[32];
  const long Size = systemCall(SYS_readlinkat, AT_FDCWD, Path.terminated(),
                               Target, sizeof(Target));
  return Size > 0 && Text(Target, Size) == "anon_inode:[eventpoll]";
}

/// Each line is like "tfd: 5 events: 19 data: 55d0c8a012a0 pos:0 ...".
static void listWatched(int Epoll, Vector<uintptr_t> &Into) {
  FixedOutput<48> Path;
  Path << "/proc/thread-self/fdinfo/" << Epoll;
  forEachLine(Path.terminated(), [&](Text Line) {
    while (!Line.empty())
      if (Line.takeUntil(' ') == "data:")
        Into.push(hexNumber(skipBlanks(Line).takeUntil(' ')));
    return true;
  });
}

void listKernelPointers(Vector<uintptr_t> &Into) {
  forEachNumberIn("/proc/thread-self/fd", [&](int Descriptor) {
    if (isEpoll(Descriptor))
      listWatched(Descriptor, Into);
  });
  // Each timer has a line like "signal: 10/000055d0c8a012a0".
  forEachLine("/proc/self/timers", [&](Text Line) {
    if (Line.takeUntil('/').startsWith("signal:"))
      Into.push(hexNumber(Line));
    return true;
  });
}

} // namespace deadbyte::leak
