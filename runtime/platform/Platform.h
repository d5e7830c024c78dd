// All that the portable layers need from the system under them. Linux.h has
// what only an operating system gives.
#ifndef DEADBYTE_RUNTIME_PLATFORM_PLATFORM_H
#define DEADBYTE_RUNTIME_PLATFORM_PLATFORM_H

#include "runtime/base/Output.h"

#ifdef __linux__
#include <sys/single_threaded.h>
#endif

namespace deadbyte {

/// True only if no other thread can be running, so plain stores will do.
DEADBYTE_INLINE bool isSingleThreaded() {
#ifdef __linux__
  return __libc_single_threaded;
#else
  return false;
#endif
}

/// Writes to standard error. Leaves errno alone, as does all of this layer.
void writeError(Text Message);
/// Ends the process at once: no exit handler runs.
[[noreturn]] void endProcess(int Status);
/// Prints "deadbyte: error: Message" and ends the process with status 2.
[[noreturn]] void fatal(Text Message);
/// Stops in the debugger if one is attached, and says whether it did.
bool stopInDebugger();

#ifdef __linux__
/// Writes to standard error when full.
class ErrorBuffer : public FixedOutput<256> {
public:
  ErrorBuffer() : FixedOutput(drain) {}
  static void drain(Output &Self) {
    writeError(Self.text());
    Self.clear();
  }
};

/// The same, and when it goes out of scope.
class ErrorOutput : public ErrorBuffer {
public:
  ~ErrorOutput() { drain(*this); }
};
#endif

/// Not recursive. Usable before any constructor has run.
class Mutex {
public:
#ifdef __linux__
  void lock();
  bool tryLock();
  void unlock();

private:
  uint32_t State = 0;
#else
  void lock() {}
  void unlock() {}
#endif
};

class Locked {
public:
  explicit Locked(Mutex &Lock) : Lock(Lock) { Lock.lock(); }
  ~Locked() { Lock.unlock(); }
  Locked(const Locked &) = delete;
  Locked &operator=(const Locked &) = delete;

private:
  Mutex &Lock;
};

/// Zeroed, 16-aligned memory from outside the watched heap, or null.
void *tryAllocateInternal(size_t Size);
#ifndef __linux__
/// The same, but empties malloc's quarantine before it gives up.
void *allocateIfPossible(size_t Size);
#endif
/// The same, but running out is fatal.
void *allocateInternal(size_t Size);
/// Size is the one that was asked for. Accepts null.
void freeInternal(void *Memory, size_t Size);

/// Only for types whose zero bytes are a valid value.
template <typename T> T *allocateZeroed(size_t Count = 1) {
  return static_cast<T *>(allocateInternal(Count * sizeof(T)));
}
template <typename T> void freeZeroed(T *Memory, size_t Count = 1) {
  freeInternal(static_cast<void *>(Memory), Count * sizeof(T));
}

} // namespace deadbyte

#endif
