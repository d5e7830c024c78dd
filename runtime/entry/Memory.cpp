// The checked forms of the memory intrinsics, for sizes that are large or not
// known when compiling, and of the basic rows of abi/LibcCalls.def. Nothing
// here needs an operating system.
#include "runtime/entry/Libc.h"
#include "runtime/libc/Check.h"

#include <string.h>

using namespace deadbyte;
using namespace deadbyte::libc;

DEADBYTE_EXPORT void __deadbyte_memcpy(void *To, const void *From,
                                       size_t Bytes) {
  QuickCheck Call{{"memcpy", DEADBYTE_CALLER}};
  Call.reads(From, Bytes);
  Call.writes(To, Bytes);
  DEADBYTE_NEXT(memcpy)(To, From, Bytes);
}

DEADBYTE_EXPORT void __deadbyte_memmove(void *To, const void *From,
                                        size_t Bytes) {
  QuickCheck Call{{"memmove", DEADBYTE_CALLER}};
  Call.reads(From, Bytes);
  Call.writes(To, Bytes);
  DEADBYTE_NEXT(memmove)(To, From, Bytes);
}

DEADBYTE_EXPORT void __deadbyte_memset(void *To, int Value, size_t Bytes) {
  QuickCheck{{"memset", DEADBYTE_CALLER}}.writes(To, Bytes);
  DEADBYTE_NEXT(memset)(To, Value, Bytes);
}

// NOLINTBEGIN(readability-identifier-naming)
#define DEADBYTE_BASIC(Name, Result, Types, Before, After)                     \
  DEADBYTE_ROW(QuickCheck, Name, Result, Types, Before, After)                 \
  DEADBYTE_ROW_ENTRIES(Name, Result, Types)
#include "abi/LibcCalls.def"
// NOLINTEND(readability-identifier-naming)
