// The entry points of the rows of abi/LibcCalls.def that are not basic.
#include "runtime/entry/Libc.h"
#include "runtime/libc/SystemCheck.h"

#include <glob.h>
#include <limits.h>
#include <poll.h>
#include <pthread.h>
#include <pwd.h>
#include <regex.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/statvfs.h>
#include <sys/sysinfo.h>
#include <sys/time.h>
#include <sys/utsname.h>
#include <termios.h>

using namespace deadbyte;
using namespace deadbyte::libc;

#define DEADBYTE_CHECK(Function, Foreign)                                      \
  SystemCheck {                                                                \
    {                                                                          \
      Function, DEADBYTE_CALLER_OF_KIND(Foreign)                               \
    }                                                                          \
  }

// NOLINTBEGIN(readability-identifier-naming)
#define DEADBYTE_SYSTEM(Name, Result, Types, Before, After)                    \
  DEADBYTE_ROW(SystemCheck, Name, Result, Types, Before, After)                \
  DEADBYTE_ROW_ENTRY(Name, Result, Types)

#define DEADBYTE_COMMON(Name, Result, Types, Before, After)                    \
  DEADBYTE_ROW(SystemCheck, Name, Result, Types, Before, After)                \
  DEADBYTE_ROW_ENTRIES(Name, Result, Types)

/// Variable arguments cannot be passed on, so the checks get entry points of
/// their own, and the instrumented code makes the call between them.
#define DEADBYTE_HALVES(Name, Types, Before, After)                            \
  namespace {                                                                  \
  struct Row_##Name : SystemCheck {                                            \
    void before(DEADBYTE_PARAMETERS Types, [[maybe_unused]] List Rest) {       \
      Before;                                                                  \
    }                                                                          \
    [[maybe_unused]] void after(DEADBYTE_PARAMETERS Types,                     \
                                [[maybe_unused]] Int R,                        \
                                [[maybe_unused]] List Rest) {                  \
      After;                                                                   \
    }                                                                          \
  };                                                                           \
  }

#define DEADBYTE_WITH_REST(Last, ...)                                          \
  va_list Rest;                                                                \
  va_start(Rest, Last);                                                        \
  __VA_ARGS__;                                                                 \
  va_end(Rest)

#define DEADBYTE_SECOND_HALF(Name, Types)                                      \
  DEADBYTE_EXPORT void __deadbyte_after_##Name(DEADBYTE_PARAMETERS Types,      \
                                               Int R, ...) {                   \
    DEADBYTE_WITH_REST(R, Row_##Name{DEADBYTE_CHECK(#Name, false)}.after(      \
                              DEADBYTE_ARGUMENTS Types, R, Rest));             \
  }
#define DEADBYTE_IF_ANY(Then, ...) __VA_OPT__(Then)

#define DEADBYTE_AND_MORE(...) (__VA_ARGS__, ...)
/// The first half returns the function to call.
#define DEADBYTE_HALF_ENTRIES(Name, Types, Target, After)                      \
  DEADBYTE_EXPORT void *__deadbyte_before_##Name(                              \
      DEADBYTE_PARAMETERS Types, Int(*Named) DEADBYTE_AND_MORE Types, ...) {   \
    DEADBYTE_WITH_REST(Named, Row_##Name{DEADBYTE_CHECK(#Name, false)}.before( \
                                  DEADBYTE_ARGUMENTS Types, Rest));            \
    return reinterpret_cast<void *>(Target);                                   \
  }                                                                            \
  DEADBYTE_IF_ANY(DEADBYTE_SECOND_HALF(Name, Types), After)

#define DEADBYTE_VARIADIC(Name, Result, Types, Before, After)                  \
  DEADBYTE_HALVES(Name, Types, Before, After)                                  \
  DEADBYTE_HALF_ENTRIES(Name, Types, Named, After)

#define DEADBYTE_AND_LIST(...) (__VA_ARGS__, List)

/// The twin of a variadic row that takes a va_list, which the call uses up.
#define DEADBYTE_LIST_ROW(Name, NameWithList, Types)                           \
  namespace {                                                                  \
  struct Row_##NameWithList : SystemCheck {                                    \
    Int run(DEADBYTE_PARAMETERS Types, List Rest,                              \
            Int(*Call) DEADBYTE_AND_LIST Types) {                              \
      Row_##Name Halves{*this};                                                \
      Halves.before(DEADBYTE_ARGUMENTS Types, Rest);                           \
      va_list Kept;                                                            \
      va_copy(Kept, Rest);                                                     \
      Int R = Call(DEADBYTE_ARGUMENTS Types, Rest);                            \
      Halves.after(DEADBYTE_ARGUMENTS Types, R, Kept);                         \
      va_end(Kept);                                                            \
      return R;                                                                \
    }                                                                          \
  };                                                                           \
  }
#define DEADBYTE_APPLY(Macro, ...) Macro(__VA_ARGS__)

#define DEADBYTE_SYSTEM_FORMAT(Name, NameWithList, Types, Before, After)       \
  DEADBYTE_VARIADIC(Name, Int, Types, Before, After)                           \
  DEADBYTE_LIST_ROW(Name, NameWithList, Types)                                 \
  DEADBYTE_APPLY(DEADBYTE_ROW_ENTRY, NameWithList, Int, DEADBYTE_AND_LIST Types)

#ifdef DEADBYTE_REPLACES_LIBC
/// Steps past our own replacement, which would check the call again.
#define DEADBYTE_PAST_OWN(Name)                                                \
  (Named == own_##Name ? next<decltype(Named)>(Index_##Name) : Named)

#define DEADBYTE_FORMAT(Name, NameWithList, Types, Before, After)              \
  DEADBYTE_HALVES(Name, Types, Before, After)                                  \
  DEADBYTE_LIST_ROW(Name, NameWithList, Types)                                 \
  DEADBYTE_APPLY(DEADBYTE_ROW_ENTRIES, NameWithList, Int,                      \
                 DEADBYTE_AND_LIST Types)                                      \
  extern "C" Int own_##Name(DEADBYTE_PARAMETERS Types, ...) {                  \
    DEADBYTE_WITH_REST(                                                        \
        DEADBYTE_LAST_ARGUMENT Types,                                          \
        Int R = Row_##NameWithList{DEADBYTE_CHECK(#Name, true)}.run(           \
            DEADBYTE_ARGUMENTS Types, Rest,                                    \
            next<Int(*) DEADBYTE_AND_LIST Types>(Index_##NameWithList)));      \
    return R;                                                                  \
  }                                                                            \
  DEADBYTE_PUBLISH(Name)                                                       \
  DEADBYTE_HALF_ENTRIES(Name, Types, DEADBYTE_PAST_OWN(Name), After)
#else
#define DEADBYTE_FORMAT DEADBYTE_SYSTEM_FORMAT
#endif

#include "abi/LibcCalls.def"
// NOLINTEND(readability-identifier-naming)
