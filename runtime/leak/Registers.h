// What differs between processors: where a thread keeps its registers.
#ifndef DEADBYTE_RUNTIME_LEAK_REGISTERS_H
#define DEADBYTE_RUNTIME_LEAK_REGISTERS_H

#include "runtime/leak/Memory.h"
#include "runtime/stack/Stack.h"

#include <signal.h>
#include <ucontext.h>

namespace deadbyte::leak {

/// The registers that a callee must preserve, pushed just under the caller's
/// frame. It has no hole in which a stale pointer could survive.
struct SavedCall {
#ifdef __x86_64__
  uintptr_t Preserved[6];
#else
  uintptr_t Preserved[18];
#endif
  uintptr_t FramePointer;
  uintptr_t ReturnAddress;

  Caller caller() const {
    return {ReturnAddress, FramePointer, rangeOf(*this).End, true};
  }
};

/// An entry point ends in a call of this, so that it leaves no frame itself.
long callWithSavedRegisters(long Argument,
                            long (*Body)(long Argument, const SavedCall &));

/// The bytes under the stack pointer that a function may use.
#ifdef __x86_64__
constexpr size_t RedZoneBytes = 128;
#else
constexpr size_t RedZoneBytes = 0;
#endif

/// Its ReturnAddress is the very instruction that the signal came at.
Caller interruptedAt(const ucontext_t &Context);
/// 0 where there is none.
uintptr_t linkRegister(const ucontext_t &Context);
Range generalRegisters(const ucontext_t &Context);

struct RegisterSet {
  Range Parts[3];
};
RegisterSet allRegisters(const ucontext_t &Context);
/// Those that a function preserves, and the first three arguments.
RegisterSet callersRegisters(const ucontext_t &Context);

/// Whether the signal came in a system call, which may be about to be repeated.
bool isAtSystemCall(const ucontext_t &Context);
/// Whether the signal has just made a system call fail with EINTR.
bool hasCutSystemCallShort(const ucontext_t &Context);
/// Makes the thread repeat that call when the handler returns.
void repeatSystemCall(ucontext_t &Context, long Number, long FirstArgument);

/// Where a function started by makecontext returns to. A stack that holds this
/// word is a fiber's.
uintptr_t fiberReturnAddress();

/// Where, from its descriptor, the calling thread has the pointer to its vector
/// of thread-local storage. The ABI fixes that.
size_t offsetOfTlsVector();

} // namespace deadbyte::leak

#endif
