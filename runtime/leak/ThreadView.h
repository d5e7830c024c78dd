// Where one thread holds pointers at the moment of a check.
#ifndef DEADBYTE_RUNTIME_LEAK_THREADVIEW_H
#define DEADBYTE_RUNTIME_LEAK_THREADVIEW_H

#include "runtime/leak/Registers.h"

namespace deadbyte::leak {

/// Each of these is made by the thread that it describes.
struct ThreadView {
  /// Of a thread in a signal handler.
  explicit ThreadView(const ucontext_t &Interrupted);
  /// Of a thread that has called the runtime.
  explicit ThreadView(const SavedCall &Call);

  uintptr_t Descriptor;
  /// The lowest address in use on the stack that it runs on.
  uintptr_t StackPointer;
  RegisterSet Registers;
  /// The signal stack or fiber that it is known to run on, or nothing.
  Range SideStack;
};

/// The view from an exit handler. The C library's frames above the handler lie
/// where main's did, and their holes still hold its variables: of them, only
/// the saved registers count.
class ExitingThread {
public:
  ExitingThread(const SavedCall &Handler, uintptr_t ExitFunction);
  ExitingThread(const ExitingThread &) = delete;
  ExitingThread &operator=(const ExitingThread &) = delete;

  const ThreadView &view() const { return View; }

private:
  ThreadView View;
  uintptr_t Saved[48];
};

/// The fiber that the program says this thread is on.
extern constinit thread_local Range AnnouncedFiber;

} // namespace deadbyte::leak

#endif
