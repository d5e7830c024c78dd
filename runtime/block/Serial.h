// Serial numbers, shared by all heaps. They start at 1 and have no gaps while
// one thread allocates. Busy threads draw them in runs, so that they do not
// fight over the counter.
#ifndef DEADBYTE_RUNTIME_BLOCK_SERIAL_H
#define DEADBYTE_RUNTIME_BLOCK_SERIAL_H

#include "runtime/platform/Thread.h"
#include "runtime/stack/Stack.h"

namespace deadbyte {

/// Stops a debugger at an allocation, or else prints its stack.
void breakHere(uintptr_t Serial, const Caller &From);
/// Firmware reaches that through this, which is set with break_on_serial.
struct SerialObserverTable {
  decltype(breakHere) *Break;
};
inline constinit SerialObserverTable SerialObservers{};

uintptr_t drawSerials(ThreadState &Thread, const Caller &From);

/// Whether the thread may take its NextSerial with no more ado.
DEADBYTE_INLINE bool hasSerial(const ThreadState &Thread) {
  return IsHosted && Thread.NextSerial < loadRelaxed(Thread.SerialLimit);
}

/// The serial of the allocation that From is making. It stops at
/// break_on_serial, and returns 0 at fail_on_serial: that allocation must fail.
DEADBYTE_INLINE uintptr_t nextSerial(ThreadState &Thread, const Caller &From) {
  if (hasSerial(Thread)) [[likely]]
    return Thread.NextSerial++;
  return drawSerials(Thread, From);
}

/// A number above the serials of all blocks so far, and not above any later
/// one.
uintptr_t serialCheckpoint();
uintptr_t allocationCount();

} // namespace deadbyte

#endif
