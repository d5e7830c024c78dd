// The defaults of deadbyte_firmware.h, which the firmware can replace.
#include "deadbyte_firmware.h"
#include "runtime/baremetal/Malloc.h"

#include <stdio.h>
#include <unistd.h>

DEADBYTE_REPLACEABLE unsigned long deadbyte_lock() {
  unsigned long Mask = 0;
  asm volatile("mrs %0, primask\n\tcpsid i" : "=l"(Mask) : : "memory");
  return Mask;
}

DEADBYTE_REPLACEABLE void deadbyte_unlock(unsigned long Saved) {
  asm volatile("msr primask, %0" : : "l"(Saved) : "memory");
}

DEADBYTE_REPLACEABLE void deadbyte_write(const char *Bytes, size_t Size) {
  while (Size--)
    fputc(*Bytes++, stderr);
  fflush(stderr);
}

DEADBYTE_REPLACEABLE void deadbyte_halt(int Status) { _exit(Status); }

DEADBYTE_REPLACEABLE const void *deadbyte_task() { return nullptr; }

DEADBYTE_REPLACEABLE void *deadbyte_get_memory(size_t Size) {
  return __real_malloc(Size);
}

DEADBYTE_REPLACEABLE void deadbyte_put_memory(void *Memory) {
  __real_free(Memory);
}
