#include "runtime/leak/KernelPointers.h"
#include "runtime/heap/Lookup.h"
#include "runtime/platform/Linux.h"
#include "runtime/platform/Proc.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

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

static bool isLocalSocket(int Descriptor) {
  int Domain = 0;
  socklen_t Size = sizeof(Domain);
  systemCall(SYS_getsockopt, Descriptor, SOL_SOCKET, SO_DOMAIN, &Domain, &Size);
  return Domain == AF_UNIX;
}

static long peekAtSocket(int Socket, char *Into, size_t Size) {
  return systemCall(SYS_recvfrom, Socket, Into, Size, MSG_PEEK | MSG_DONTWAIT,
                    0, 0);
}

static long peekAtPipe(int Pipe, char *Into, size_t Size) {
  int Copy[2];
  if (failed(systemCall(SYS_pipe2, Copy, O_CLOEXEC | O_NONBLOCK)))
    return 0;
  systemCall(SYS_fcntl, Copy[1], F_SETPIPE_SZ,
             systemCall(SYS_fcntl, Pipe, F_GETPIPE_SZ));
  systemCall(SYS_tee, Pipe, Copy[1], Size, SPLICE_F_NONBLOCK);
  const long Read = systemCall(SYS_read, Copy[0], Into, Size);
  systemCall(SYS_close, Copy[0]);
  systemCall(SYS_close, Copy[1]);
  return Read;
}

/// Threads send each other pointers. Peek leaves the bytes for their reader.
static void listUnread(int Descriptor, long (*Peek)(int, char *, size_t),
                       Vector<uintptr_t> &Into) {
  int Size = 0;
  systemCall(SYS_ioctl, Descriptor, FIONREAD, &Size);
  auto *Bytes =
      Size > 0 ? static_cast<char *>(tryAllocateInternal(Size)) : nullptr;
  if (!Bytes)
    return;
  const long Read = Peek(Descriptor, Bytes, Size);
  for (long At = 0; At + long{sizeof(uintptr_t)} <= Read; ++At) {
    uintptr_t Value = 0;
    __builtin_memcpy_inline(&Value, Bytes + At, sizeof(Value));
    if (Block Target; findBlock(Value, Target))
      Into.push(Value);
  }
  freeInternal(Bytes, Size);
}

void listKernelPointers(Vector<uintptr_t> &Into) {
  forEachNumberIn("/proc/thread-self/fd", [&](int Descriptor) {
    if (!failed(systemCall(SYS_fcntl, Descriptor, F_GETPIPE_SZ)))
      listUnread(Descriptor, peekAtPipe, Into);
    else if (isLocalSocket(Descriptor))
      listUnread(Descriptor, peekAtSocket, Into);
    else if (isEpoll(Descriptor))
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
