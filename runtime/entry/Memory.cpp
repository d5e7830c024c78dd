// The checked forms of the memory intrinsics, for sizes that are large or not
// known when compiling, and of the basic rows of abi/LibcCalls.def. Nothing
// here needs an operating system.
#include "runtime/entry/Libc.h"
#include "runtime/libc/QuickCheck.h"

using namespace deadbyte;
using namespace deadbyte::libc;

#define DEADBYTE_CHECKED(Function, Name, Source, Words)                        \
  void Function(char *To, Source From, size_t Bytes) {                         \
    DEADBYTE_QUICK_CHECK(#Name, false).Words;                                  \
    DEADBYTE_NEXT(Name)(To, From, Bytes);                                      \
  }

#ifdef DEADBYTE_REPLACES_LIBC
/// The rest takes the entry point's place, so the short cut needs no frame.
#define DEADBYTE_INTRINSIC(Name, Source, ShortCut, Words)                      \
  static __attribute__((noinline)) void fully_##Name(char *, Source, size_t);  \
  DEADBYTE_EXPORT void __deadbyte_##Name(char *To, Source From,                \
                                         size_t Bytes) {                       \
    if (char *Unused = nullptr; !ShortCut(Unused, To, From, Bytes))            \
        [[unlikely]]                                                           \
      [[clang::musttail]] return fully_##Name(To, From, Bytes);                \
  }                                                                            \
  DEADBYTE_CHECKED(fully_##Name, Name, Source, Words)
#else
#define DEADBYTE_INTRINSIC(Name, Source, ShortCut, Words)                      \
  DEADBYTE_EXPORT DEADBYTE_CHECKED(__deadbyte_##Name, Name, Source, Words)
#endif
DEADBYTE_INTRINSIC(memcpy, const char *, tryToMove,
                   copiesBytes(To, From, Bytes))
DEADBYTE_INTRINSIC(memmove, const char *, tryToMove,
                   copiesBytes(To, From, Bytes))
DEADBYTE_INTRINSIC(memset, int, tryToSet, writes(To, Bytes))

#define DEADBYTE_CHECK DEADBYTE_QUICK_CHECK
// NOLINTBEGIN(readability-identifier-naming)
#define DEADBYTE_BASIC(Name, Result, Types, Before, After)                     \
  DEADBYTE_ROW(QuickCheck, Name, Result, Types, Before, After)                 \
  DEADBYTE_ROW_ENTRIES(Name, Result, Types)
#include "abi/LibcCalls.def"
// NOLINTEND(readability-identifier-naming)
