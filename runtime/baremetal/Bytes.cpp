// base/Bytes.h, from what every image has anyway.
#include "runtime/base/Bytes.h"

#include <string.h>

namespace deadbyte {

void fillBytes(uintptr_t Begin, size_t Size, unsigned char Value) {
  memset(pointerTo(Begin), Value, Size);
}

void copyBytes(void *To, const void *From, size_t Size) {
  memcpy(To, From, Size);
}

uintptr_t findOtherByte(uintptr_t Begin, uintptr_t End, unsigned char Value) {
  while (Begin < End && *pointerTo(Begin) == Value)
    ++Begin;
  return Begin;
}

} // namespace deadbyte
