// The checked forms of the memory intrinsics, for sizes that are large or not
// known when compiling, and of the basic rows of abi/LibcCalls.def. Nothing
// here needs an operating system.
#include "runtime/entry/Libc.h"
#include "runtime/libc/QuickCheck.h"

using namespace deadbyte;
using namespace deadbyte::libc;

static DEADBYTE_INLINE bool
hasMovedShortRange([[maybe_unused]] void *To, [[maybe_unused]] const void *From,
                   [[maybe_unused]] size_t Bytes) {
#ifdef DEADBYTE_REPLACES_LIBC
  char *Unused = nullptr;
  return tryToMove(Unused, static_cast<char *>(To),
                   static_cast<const char *>(From), Bytes);
#else
  return false;
#endif
}

DEADBYTE_EXPORT void __deadbyte_memcpy(void *To, const void *From,
                                       size_t Bytes) {
  if (hasMovedShortRange(To, From, Bytes)) [[likely]]
    return;
  DEADBYTE_QUICK_CHECK("memcpy", false).copiesBytes(To, From, Bytes);
  DEADBYTE_NEXT(memcpy)(To, From, Bytes);
}

DEADBYTE_EXPORT void __deadbyte_memmove(void *To, const void *From,
                                        size_t Bytes) {
  if (hasMovedShortRange(To, From, Bytes)) [[likely]]
    return;
  DEADBYTE_QUICK_CHECK("memmove", false).copiesBytes(To, From, Bytes);
  DEADBYTE_NEXT(memmove)(To, From, Bytes);
}

DEADBYTE_EXPORT void __deadbyte_memset(void *To, int Value, size_t Bytes) {
  DEADBYTE_QUICK_CHECK("memset", false).writes(To, Bytes);
  DEADBYTE_NEXT(memset)(To, Value, Bytes);
}

#define DEADBYTE_CHECK DEADBYTE_QUICK_CHECK
// NOLINTBEGIN(readability-identifier-naming)
#define DEADBYTE_BASIC(Name, Result, Types, Before, After)                     \
  DEADBYTE_ROW(QuickCheck, Name, Result, Types, Before, After)                 \
  DEADBYTE_ROW_ENTRIES(Name, Result, Types)
#include "abi/LibcCalls.def"
// NOLINTEND(readability-identifier-naming)
