// Turns a row of abi/LibcCalls.def into C++.
#ifndef DEADBYTE_RUNTIME_LIBC_ROW_H
#define DEADBYTE_RUNTIME_LIBC_ROW_H

#include "runtime/base/Basics.h"

#include <stdarg.h>

namespace deadbyte::libc {

using Int = int;
using Long = long;
using Size = size_t;
using Ptr = char *;
using Ptrs = char **;
using Wide = wchar_t *;
using Wides = wchar_t **;
using List = va_list;

/// Gives a function without a result one, so that all rows read alike.
template <typename Function, typename... Types>
DEADBYTE_INLINE auto resultOf(Function *Call, Types &...Arguments) {
  if constexpr (__is_same(decltype(Call(Arguments...)), void))
    return Call(Arguments...), 0;
  else
    return Call(Arguments...);
}

} // namespace deadbyte::libc

// clang-format off
#define DEADBYTE_EACH1(M, T) M(T, A)
#define DEADBYTE_EACH2(M, T, U) DEADBYTE_EACH1(M, T), M(U, B)
#define DEADBYTE_EACH3(M, T, U, V) DEADBYTE_EACH2(M, T, U), M(V, C)
#define DEADBYTE_EACH4(M, T, U, V, W) DEADBYTE_EACH3(M, T, U, V), M(W, D)
#define DEADBYTE_EACH5(M, T, U, V, W, X) DEADBYTE_EACH4(M, T, U, V, W), M(X, E)
#define DEADBYTE_EACH6(M, T, U, V, W, X, Y)                                    \
  DEADBYTE_EACH5(M, T, U, V, W, X), M(Y, F)
#define DEADBYTE_EACH7(M, T, U, V, W, X, Y, Z)                                 \
  DEADBYTE_EACH6(M, T, U, V, W, X, Y), M(Z, G)
#define DEADBYTE_EIGHTH(T, U, V, W, X, Y, Z, Eighth, ...) Eighth
#define DEADBYTE_EACH(M, ...)                                                  \
  DEADBYTE_EIGHTH(__VA_ARGS__, DEADBYTE_EACH7, DEADBYTE_EACH6, DEADBYTE_EACH5, \
                  DEADBYTE_EACH4, DEADBYTE_EACH3, DEADBYTE_EACH2,              \
                  DEADBYTE_EACH1, )(M, __VA_ARGS__)
// clang-format on
#define DEADBYTE_PARAMETER(Type, Name) [[maybe_unused]] Type Name
#define DEADBYTE_ARGUMENT(Type, Name) Name
/// These two make (Ptr, Int) into `Ptr A, Int B` and into `A, B`.
#define DEADBYTE_PARAMETERS(...) DEADBYTE_EACH(DEADBYTE_PARAMETER, __VA_ARGS__)
#define DEADBYTE_ARGUMENTS(...) DEADBYTE_EACH(DEADBYTE_ARGUMENT, __VA_ARGS__)
#define DEADBYTE_LAST_ARGUMENT(...)                                            \
  DEADBYTE_EIGHTH(__VA_ARGS__, G, F, E, D, C, B, A, )

/// Defines Row_NAME, a kind of Base whose run() makes a call between its
/// checks.
#define DEADBYTE_ROW(Base, Name, Result, Types, Before, After)                 \
  namespace {                                                                  \
  struct Row_##Name : Base {                                                   \
    DEADBYTE_INLINE Result run(DEADBYTE_PARAMETERS Types,                      \
                               Result(*Call) Types) {                          \
      Before;                                                                  \
      auto R = resultOf(Call, DEADBYTE_ARGUMENTS Types);                       \
      After;                                                                   \
      return static_cast<Result>(R);                                           \
    }                                                                          \
  };                                                                           \
  }

/// The plugin's entry point. Its last argument is the function that the source
/// named, so a program's own version and the linker's --wrap still apply. The
/// file that expands this defines DEADBYTE_CHECK(Function, Foreign).
#define DEADBYTE_ROW_ENTRY(Name, Result, Types)                                \
  DEADBYTE_EXPORT Result __deadbyte_libc_##Name(DEADBYTE_PARAMETERS Types,     \
                                                Result(*Named) Types) {        \
    return Row_##Name{DEADBYTE_CHECK(#Name, false)}.run(                       \
        DEADBYTE_ARGUMENTS Types, Named);                                      \
  }

#endif
