// The checked forms of the memory intrinsics, for sizes that are large or not
// known when compiling.
#include "runtime/heap/Lookup.h"

#include <string.h>

using namespace deadbyte;

#define DEADBYTE_CHECK_RANGE(Pointer, IsWrite, Function)                       \
  if (!isPlainlyValid(addressOf(Pointer), Size)) [[unlikely]]                  \
  checkAccess({addressOf(Pointer), Size, IsWrite, Function}, DEADBYTE_CALLER)

DEADBYTE_EXPORT void __deadbyte_memcpy(void *To, const void *From,
                                       size_t Size) {
  DEADBYTE_CHECK_RANGE(From, false, "memcpy");
  DEADBYTE_CHECK_RANGE(To, true, "memcpy");
  memcpy(To, From, Size);
}

DEADBYTE_EXPORT void __deadbyte_memmove(void *To, const void *From,
                                        size_t Size) {
  DEADBYTE_CHECK_RANGE(From, false, "memmove");
  DEADBYTE_CHECK_RANGE(To, true, "memmove");
  memmove(To, From, Size);
}

DEADBYTE_EXPORT void __deadbyte_memset(void *To, int Value, size_t Size) {
  DEADBYTE_CHECK_RANGE(To, true, "memset");
  memset(To, Value, Size);
}
