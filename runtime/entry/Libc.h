// The entry points of a row of abi/LibcCalls.def that the shared runtime also
// replaces under its usual name.
#ifndef DEADBYTE_RUNTIME_ENTRY_LIBC_H
#define DEADBYTE_RUNTIME_ENTRY_LIBC_H

#include "runtime/libc/Next.h"
#include "runtime/libc/Row.h"

#ifdef DEADBYTE_REPLACES_LIBC
/// Exports own_NAME as NAME, without a clash with the C library's headers.
#define DEADBYTE_PUBLISH(Name)                                                 \
  DEADBYTE_EXPORT decltype(own_##Name) public_##Name asm(#Name)                \
      __attribute__((weak, alias("own_" #Name)));

/// Steps past our own replacement, which would check the call again.
#define DEADBYTE_PAST_OWN(Name)                                                \
  (Named == own_##Name ? next<decltype(Named)>(Index_##Name) : Named)

#define DEADBYTE_ROW_ENTRIES(Name, Result, Types)                              \
  extern "C" Result own_##Name(DEADBYTE_PARAMETERS Types) {                    \
    return Row_##Name{DEADBYTE_CHECK(#Name, true)}.run(                        \
        DEADBYTE_ARGUMENTS Types, next<Result(*) Types>(Index_##Name));        \
  }                                                                            \
  DEADBYTE_PUBLISH(Name)                                                       \
  DEADBYTE_ROW_ENTRY(Name, Result, Types, DEADBYTE_PAST_OWN(Name))
#else
#define DEADBYTE_PAST_OWN(Name) Named
#define DEADBYTE_ROW_ENTRIES(Name, Result, Types)                              \
  DEADBYTE_ROW_ENTRY(Name, Result, Types, Named)
#endif

#endif
