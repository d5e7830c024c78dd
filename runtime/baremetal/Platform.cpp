// platform/Platform.h and platform/Thread.h, on the firmware's hooks.
#include "runtime/baremetal/Platform.h"
#include "deadbyte_firmware.h"
#include "runtime/baremetal/Malloc.h"
#include "runtime/baremetal/Stack.h"
#include "runtime/base/Bytes.h"
#include "runtime/platform/Thread.h"

namespace deadbyte {

constinit ThreadState OnlyThread{};

ThreadState *firstThread() { return &OnlyThread; }

void writeError(Text Message) {
  deadbyte_write(Message.data(), __builtin_strlen(Message.data()));
}

DEADBYTE_INLINE_IF_BARE void endProcess(int Status) {
  for (;;)
    deadbyte_halt(Status);
}

void bare::announce(Text Kind, Text Headline) {
  writeError("deadbyte: ");
  writeError(Kind);
  writeError(": ");
  writeError(Headline);
  writeError("\n");
}

void fatal(Text Message) {
  bare::announce("error", Message);
  endProcess(2);
}

bool stopInDebugger() {
#if __ARM_ARCH_ISA_THUMB >= 2
  // Baseline cores and unprivileged code cannot read this register.
  constexpr uintptr_t DebugStatus = 0xE000EDF0;
  constexpr uint32_t Unprivileged = 1;
  if (!(bare::controlRegister() & Unprivileged) &&
      (*pointerTo<volatile uint32_t>(DebugStatus) & 1)) {
    asm volatile("bkpt 0");
    return true;
  }
#endif
  return false;
}

void *tryAllocateInternal(size_t Size) {
  void *Memory = deadbyte_get_memory(Size);
  if (Memory)
    fillBytes(addressOf(Memory), Size, 0);
  return Memory;
}

void *allocateIfPossible(size_t Size) {
  void *Memory = nullptr;
  while (!(Memory = tryAllocateInternal(Size)) && bare::evictOldest())
    ;
  return Memory;
}

void *allocateInternal(size_t Size) {
  void *Memory = allocateIfPossible(Size);
  if (!Memory)
    fatal("no memory left for records");
  return Memory;
}

void freeInternal(void *Memory, size_t /*Size*/) {
  if (Memory)
    deadbyte_put_memory(Memory);
}

} // namespace deadbyte
