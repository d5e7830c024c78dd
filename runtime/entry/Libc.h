// The entry points of a row of abi/LibcCalls.def that the shared runtime also
// replaces under its usual name.
#ifndef DEADBYTE_RUNTIME_ENTRY_LIBC_H
#define DEADBYTE_RUNTIME_ENTRY_LIBC_H

#include "runtime/libc/Next.h"
#include "runtime/libc/Row.h"

#ifdef DEADBYTE_REPLACES_LIBC
#include "runtime/libc/ShortCuts.h"

namespace deadbyte::libc {

/// Makes a row's call. IsOwn says that it is meant for the C library.
template <Replaced Index, typename Row, typename Result, typename... Types>
DEADBYTE_INLINE Result runRow(Row Checks, bool IsOwn, Result (*Named)(Types...),
                              Types... Arguments) {
  if (IsOwn) [[likely]] {
    if constexpr (Index == Index_memcmp || Index == Index_bcmp) {
      if (Result R{}; tryToCompare(R, Arguments...)) [[likely]]
        return R;
    } else if constexpr (Index == Index_strcmp || Index == Index_strncmp) {
      if (Result R{}; tryToCompareStrings(R, Arguments...)) [[likely]]
        return R;
    } else if constexpr (Index == Index_memcpy || Index == Index_memmove) {
      if (Result R{}; tryToMove(R, Arguments...)) [[likely]]
        return R;
    } else if constexpr (Index == Index_memset) {
      if (Result R{}; tryToSet(R, Arguments...)) [[likely]]
        return R;
    }
    Named = next<decltype(Named)>(Index);
  }
  return Checks.run(Arguments..., Named);
}

} // namespace deadbyte::libc

/// Exports own_NAME as NAME, without a clash with the C library's headers.
#define DEADBYTE_PUBLISH(Name)                                                 \
  DEADBYTE_EXPORT decltype(own_##Name) public_##Name asm(#Name)                \
      __attribute__((weak, alias("own_" #Name)));

#define DEADBYTE_ROW_ENTRIES(Name, Result, Types)                              \
  extern "C" Result own_##Name(DEADBYTE_PARAMETERS Types) {                    \
    if (loadRelaxed(SkipsForeignCalls))                                        \
      return next<Result(*) Types>(Index_##Name)(DEADBYTE_ARGUMENTS Types);    \
    return runRow<Index_##Name>(Row_##Name{DEADBYTE_CHECK(#Name, true)}, true, \
                                own_##Name, DEADBYTE_ARGUMENTS Types);         \
  }                                                                            \
  DEADBYTE_PUBLISH(Name)                                                       \
  DEADBYTE_EXPORT Result __deadbyte_libc_##Name(DEADBYTE_PARAMETERS Types,     \
                                                Result(*Named) Types) {        \
    return runRow<Index_##Name>(Row_##Name{DEADBYTE_CHECK(#Name, false)},      \
                                Named == own_##Name, Named,                    \
                                DEADBYTE_ARGUMENTS Types);                     \
  }
#else
#define DEADBYTE_ROW_ENTRIES DEADBYTE_ROW_ENTRY
#endif

#endif
