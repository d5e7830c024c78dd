#include "runtime/platform/Thread.h"
#include "runtime/platform/Linux.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <sys/auxv.h>

namespace deadbyte {

constinit thread_local ThreadState *ThisThread;
constinit Mutex ThreadListLock;

static ThreadState *Threads;

ThreadState *firstThread() { return loadAcquire(Threads); }

/// Looks at a few states in turn, which keeps those of ended threads in
/// proportion to the running ones. A state inherited through fork may have been
/// copied in the middle of a change, so it is never taken over.
static ThreadState *findEndedThread(int Process) {
  static ThreadState *Cursor;
  for (int Tries = 0; Threads && Tries < 4; ++Tries) {
    Cursor = Cursor && Cursor->Next ? Cursor->Next : Threads;
    if (Cursor->Process == Process &&
        systemCall(SYS_tgkill, Process, Cursor->Id, 0) == -ESRCH)
      return Cursor;
  }
  return nullptr;
}

static void takeState() {
  static uint32_t LastNumber;
  int Process = processId();
  int Id = threadId();
  // A handler that ran now, and counted a reference, would wait for the lock.
  SignalsHeld Hold;
  ThreadListLock.lock();
  ThreadState *State = findEndedThread(Process);
  if (!State) {
    // Threads write their states all the time: keep them on separate lines.
    State = static_cast<ThreadState *>(allocateInternal(2 * sizeof(*State)));
    State->Next = Threads;
    storeRelease(Threads, State);
  }
  State->Process = Process;
  State->Id = Id;
  State->Number = Id == Process ? 0 : ++LastNumber;
  State->SerialsDrawn = 0;
  // glibc puts a thread's descriptor at the top of its stack, and the kernel
  // the program's name at the top of the first thread's.
  uintptr_t Here = addressOf(__builtin_frame_address(0));
  uintptr_t Descriptor = pthread_self();
  State->StackHigh =
      State->Number || Descriptor > Here ? Descriptor : getauxval(AT_EXECFN);
  State->StackHigh = roundDown(State->StackHigh, ThreadState::FrameBytes);
  State->StackLow = State->StackHigh - ThreadState::FrameBytes;
  ThreadListLock.unlock();
  ThisThread = State;
}

ThreadState &adoptThread() {
  takeState();
  if (AfterThreadIsAdopted)
    AfterThreadIsAdopted();
  return *ThisThread;
}

} // namespace deadbyte
