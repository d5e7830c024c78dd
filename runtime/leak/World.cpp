#include "runtime/leak/World.h"
#include "runtime/heap/Heap.h"
#include "runtime/platform/KernelAction.h"
#include "runtime/platform/Proc.h"
#include "runtime/stack/Modules.h"

#include <errno.h>
#include <linux/futex.h>
#include <signal.h>
#include <time.h>

namespace deadbyte::leak {

/// Tells our signals from the C library's own.
static constexpr int StopValue = 0x5709DEAD;
/// Stands in Arrivals while no thread is to stop.
static constexpr uintptr_t Closed = 1;

static SignalHandler LibrarysHandler;
static uint32_t ArrivalCount;

/// Lives in the frame of a stopped thread's handler.
struct StoppedWorld::Arrival {
  ThreadView View;
  int Id;
  Arrival *Next = nullptr;
  Sleep Before = {};
  bool AtExit = false;
  uint32_t Released = 0;
};

constinit StoppedWorld::Arrival *StoppedWorld::Arrivals;

static bool hasDeliverableSignal(const ucontext_t &Context) {
  uint64_t Pending = 0;
  systemCall(SYS_rt_sigpending, &Pending, sizeof(Pending));
  return Pending & ~wordAt(addressOf(&Context.uc_sigmask));
}

void StoppedWorld::waitInHandler(int Signal, siginfo_t *Info, void *Context) {
  if (Info->si_code != SI_QUEUE || Info->si_value.sival_int != StopValue) {
    if (addressOf(reinterpret_cast<void *>(LibrarysHandler)) > 1)
      LibrarysHandler(Signal, Info, Context);
    return;
  }
  auto &Interrupted = *static_cast<ucontext_t *>(Context);
  Arrival Self{ThreadView(Interrupted), threadId(), loadRelaxed(Arrivals)};
  do {
    if (addressOf(Self.Next) == Closed)
      return;
  } while (!__atomic_compare_exchange_n(&Arrivals, &Self.Next, &Self, true,
                                        __ATOMIC_RELEASE, __ATOMIC_RELAXED));
  fetchAdd(ArrivalCount, 1);
  systemCall(SYS_futex, &ArrivalCount, FUTEX_WAKE_PRIVATE, 1);
  while (!loadAcquire(Self.Released))
    systemCall(SYS_futex, &Self.Released, FUTEX_WAIT_PRIVATE, 0, 0);

  // A sleep that ended early could change what the program does.
  if (!hasCutSystemCallShort(Interrupted) || hasDeliverableSignal(Interrupted))
    return;
  const Caller At = interruptedAt(Interrupted);
  const timespec Linger{10, 0};
  if (At.ReturnAddress == Self.Before.NextInstruction &&
      At.StackPointer == Self.Before.StackPointer)
    repeatSystemCall(Interrupted, Self.Before.Number,
                     Self.Before.FirstArgument);
  else if (Self.AtExit)
    systemCall(SYS_nanosleep, &Linger, 0);
}

StoppedWorld::Sleep StoppedWorld::sleepOf(int Id) {
  // The number, six arguments, and the two registers; or else "running".
  uint64_t Fields[9] = {};
  forEachLine(TaskFile(Id, "syscall").terminated(), [&](Text Line) {
    for (uint64_t &Field : Fields)
      Line.takeUntil(' ').toNumber(Field);
    return false;
  });
  return {Fields[0], Fields[1], Fields[7], Fields[8]};
}

/// Under qemu-user, the kernel sees our system calls come from foreign code.
bool StoppedWorld::isEmulated() {
  const uintptr_t Reader = sleepOf(threadId()).NextInstruction;
  return Reader && findModule(Reader) < 0;
}

/// Also says whether there were any.
bool StoppedWorld::findNewTasks() {
  const int Self = threadId();
  // qemu starts a helper before the program's first thread.
  const size_t EmulatorsPlace = isEmulated() ? 2 : 0;
  size_t Place = 0;
  bool SawSelf = false;
  forEachNumberIn("/proc/self/task", [&](int Id) {
    if (++Place == EmulatorsPlace)
      return;
    if (Id == Self)
      SawSelf = true;
    else if (!Tasks.find(Id))
      Unsignalled.push(Id);
  });
  // There is no /proc, or it is that of another namespace.
  Complete &= SawSelf;
  return SawSelf && !Unsignalled.empty();
}

void StoppedWorld::signal(int Id, Task &Entry) {
  siginfo_t Info{};
  Info.si_signo = BroadcastSignal;
  Info.si_code = SI_QUEUE;
  Info.si_value.sival_int = StopValue;
  Entry.Before = sleepOf(Id);
  const long Result = systemCall(SYS_rt_tgsigqueueinfo, processId(), Id,
                                 BroadcastSignal, &Info);
  Entry.Now = failed(Result) ? Progress::GivenUp : Progress::Signalled;
  Awaited += !failed(Result);
  Complete &= !failed(Result) || Result == -ESRCH;
}

void StoppedWorld::noteArrivals() {
  const Arrival *Latest = loadAcquire(Arrivals);
  for (const Arrival *Each = Latest; Each != LastNoted; Each = Each->Next) {
    Task *Entry = Tasks.find(Each->Id);
    if (Entry && Entry->Now == Progress::Signalled) {
      Entry->Now = Progress::Stopped;
      --Awaited;
    }
  }
  LastNoted = Latest;
}

/// Whether a task has ended, or is a worker that runs only in the kernel.
static bool runsNoProgram(TaskStat Task) {
  constexpr uint64_t IoWorker = 0x10;
  return !Task.State || Task.State == 'Z' || Task.State == 'X' ||
         (Task.Flags & IoWorker);
}

void StoppedWorld::giveUpOnHopeless(uint64_t WaitedMs) {
  Tasks.forEach([&](uintptr_t Key, Task &Entry) {
    if (Entry.Now != Progress::Signalled)
      return;
    const int Id = static_cast<int>(Key);
    const TaskStat Stat = readStat(TaskFile(Id, "stat").terminated());
    const bool Asleep = Stat.State == 'S';
    const bool Gone = runsNoProgram(Stat);
    // The C library blocks all signals for moments, which a busy machine can
    // stretch. A thread that sleeps like that did it by a raw system call.
    const bool Blocks =
        statusNumber(TaskFile(Id, "status").terminated(), "SigBlk", true) &
        signalBit(BroadcastSignal);
    const uint64_t PatienceMs = !Blocks ? 10000 : Asleep ? 250 : 2000;
    noteArrivals();
    if (Entry.Now != Progress::Signalled || (!Gone && WaitedMs < PatienceMs))
      return;
    Entry.Now = Progress::GivenUp;
    --Awaited;
    Complete &= Gone;
  });
}

void StoppedWorld::awaitSignalled() {
  // Counting naps, not time, is right even if the whole process is suspended.
  for (uint64_t WaitedMs = 0;;) {
    const uint32_t Seen = loadAcquire(ArrivalCount);
    noteArrivals();
    if (!Awaited)
      return;
    const uint64_t NapMs = min<uint64_t>(WaitedMs + 1, 50);
    const timespec Nap{0, static_cast<long>(NapMs * 1000000)};
    if (systemCall(SYS_futex, &ArrivalCount, FUTEX_WAIT_PRIVATE, Seen, &Nap) ==
        -ETIMEDOUT)
      giveUpOnHopeless(WaitedMs += NapMs);
  }
}

StoppedWorld::StoppedWorld(bool AtExit) : AtExit(AtExit) {
  lockHeap();
  storeRelease(Arrivals, nullptr);
  if (isSingleThreaded())
    return;
  const SignalHandler Before =
      exchangeHandler(BroadcastSignal, waitInHandler, /*Mask=*/UINT64_MAX);
  if (Before != waitInHandler)
    LibrarysHandler = Before;
  // A thread can start another until it has stopped.
  while (findNewTasks()) {
    for (int Id : Unsignalled)
      Tasks[Id].Now = Progress::GivenUp;
    const Locked Hold(InternalMemoryLock);
    while (!Unsignalled.empty()) {
      const int Id = Unsignalled.pop();
      signal(Id, *Tasks.find(Id));
    }
    awaitSignalled();
  }
}

StoppedWorld::~StoppedWorld() {
  Arrival *Next = __atomic_exchange_n(&Arrivals, pointerTo<Arrival>(Closed),
                                      __ATOMIC_ACQUIRE);
  while (Arrival *Each = Next) {
    Next = Each->Next;
    if (const Task *Entry = Tasks.find(Each->Id))
      Each->Before = Entry->Before;
    Each->AtExit = AtExit;
    storeRelease(Each->Released, 1);
    systemCall(SYS_futex, &Each->Released, FUTEX_WAKE_PRIVATE, 1);
  }
  Tasks.release();
  Unsignalled.release();
  unlockHeap();
}

void StoppedWorld::forEachThread(
    FunctionRef<void(const ThreadView &)> Visit) const {
  for (const Arrival *Each = loadAcquire(Arrivals); Each; Each = Each->Next)
    Visit(Each->View);
}

} // namespace deadbyte::leak
