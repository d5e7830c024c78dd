// What the runtime keeps for each thread. Nothing is torn down when a thread
// ends, so the C library can allocate and free until its last instruction: a
// later thread takes over the state, with the caches that hang from it.
#ifndef DEADBYTE_RUNTIME_PLATFORM_THREAD_H
#define DEADBYTE_RUNTIME_PLATFORM_THREAD_H

#include "runtime/platform/Platform.h"

namespace deadbyte {

struct ThreadState {
  /// Counts threads in the order of their first event; the main thread is 0.
  uint32_t Number;
  /// The part of the thread's own stack that is known to be readable. It has
  /// room for the two words that link a frame, at least.
  static constexpr size_t FrameBytes = 2 * sizeof(uintptr_t);
  uintptr_t StackLow;
  uintptr_t StackHigh;
  /// The serial numbers that this thread may hand out.
  uintptr_t NextSerial;
  uintptr_t SerialLimit;
  uintptr_t SerialRunEnd;
  uintptr_t SerialsDrawn;

  /// Each upper layer's own state, made on first use.
  struct HeapCache *Heap;
  struct PoolThread *Pools;
  struct RefThread *Refs;
  void *SignalStack;

  int Process;
  int Id;
  ThreadState *Next;
};

#ifdef __linux__
extern constinit thread_local ThreadState *ThisThread;
ThreadState &adoptThread();
/// Called by each thread when it first has a state.
inline constinit void (*AfterThreadIsAdopted)() = nullptr;
DEADBYTE_INLINE ThreadState &thisThread() {
  ThreadState *State = ThisThread;
  return __builtin_expect(State != nullptr, 1) ? *State : adoptThread();
}
#else
extern constinit ThreadState OnlyThread;
DEADBYTE_INLINE ThreadState &thisThread() { return OnlyThread; }
#endif

/// The head of the list of states, those of ended threads included. The list
/// only grows, so it can be walked without a lock.
ThreadState *firstThread();
extern constinit Mutex ThreadListLock;

} // namespace deadbyte

#endif
