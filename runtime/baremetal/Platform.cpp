// platform/Platform.h and platform/Thread.h, on the firmware's hooks.
#include "deadbyte_firmware.h"
#include "runtime/baremetal/Malloc.h"
#include "runtime/baremetal/Stack.h"
#include "runtime/base/Bytes.h"
#include "runtime/platform/Guard.h"
#include "runtime/platform/Thread.h"

namespace deadbyte {

constinit ThreadState OnlyThread{};

ThreadState *firstThread() { return &OnlyThread; }

void writeError(Text Message) {
  deadbyte_write(Message.data(), Message.size());
}

void endProcess(int Status) {
  for (;;)
    deadbyte_halt(Status);
}

void fatal(Text Message) {
  static constexpr Text Prefix = "deadbyte: error: ";
  static constexpr Text End = "\n";
  writeError(Prefix);
  writeError(Message);
  writeError(End);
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

/// Given up when the heap is full, so that the work in hand can be finished.
static void *Reserve;

bool Guard::canRecord() const {
  constexpr size_t ReserveBytes = 704;
  if (isNested())
    return false;
  while (!Reserve && !(Reserve = deadbyte_get_memory(ReserveBytes)) &&
         bare::evictOldest())
    ;
  return Reserve;
}

void *allocateInternal(size_t Size) {
  for (;;) {
    if (void *Memory = tryAllocateInternal(Size))
      return Memory;
    if (!Reserve && !bare::evictOldest())
      fatal("no memory left for records");
    freeInternal(Reserve, 0);
    Reserve = nullptr;
  }
}

void freeInternal(void *Memory, size_t /*Size*/) {
  if (Memory)
    deadbyte_put_memory(Memory);
}

} // namespace deadbyte
