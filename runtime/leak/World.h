// Stops the other threads, without ptrace. It sends them the signal by which
// the C library broadcasts setuid: that library lets no thread block it or wait
// for it, and debuggers pass it on unasked.
#ifndef DEADBYTE_RUNTIME_LEAK_WORLD_H
#define DEADBYTE_RUNTIME_LEAK_WORLD_H

#include "runtime/leak/ThreadView.h"
#include "runtime/platform/Containers.h"

namespace deadbyte::leak {

/// Only one may exist at a time. It takes the heap's locks first, and makes
/// sure that no thread stops with the lock of internal memory.
class StoppedWorld {
public:
  explicit StoppedWorld(bool AtExit);
  ~StoppedWorld();
  StoppedWorld(const StoppedWorld &) = delete;
  StoppedWorld &operator=(const StoppedWorld &) = delete;

  void forEachThread(FunctionRef<void(const ThreadView &)> Visit) const;
  /// False if some thread runs on, so that its registers are unknown.
  bool isComplete() const { return Complete; }

private:
  enum class Progress : unsigned char { Signalled, Stopped, GivenUp };
  /// A system call in which a thread slept before it was signalled.
  struct Sleep {
    uint64_t Number;
    uint64_t FirstArgument;
    uint64_t StackPointer;
    uint64_t NextInstruction;
  };
  struct Task {
    Progress Now;
    Sleep Before;
  };
  struct Arrival;

  static void waitInHandler(int Signal, siginfo_t *Info, void *Context);
  static Sleep sleepOf(int Id);
  static bool isEmulated();
  static constinit Arrival *Arrivals;

  bool findNewTasks();
  void signal(int Id, Task &Entry);
  void awaitSignalled();
  void noteArrivals();
  void giveUpOnHopeless(uint64_t WaitedMs);

  Map<Task> Tasks;
  Vector<int> Unsignalled;
  const Arrival *LastNoted = nullptr;
  size_t Awaited = 0;
  bool AtExit;
  bool Complete = true;
};

} // namespace deadbyte::leak

#endif
