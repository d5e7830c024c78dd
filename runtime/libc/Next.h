// The C library's versions of the functions that the shared runtime replaces.
// The runtime's own calls go there, past the checks.
#ifndef DEADBYTE_RUNTIME_LIBC_NEXT_H
#define DEADBYTE_RUNTIME_LIBC_NEXT_H

#include "runtime/base/Basics.h"

#if defined(__linux__) && !defined(DEADBYTE_STATIC)
#define DEADBYTE_REPLACES_LIBC

namespace deadbyte::libc {

// NOLINTBEGIN(readability-identifier-naming)
enum Replaced : unsigned {
#define DEADBYTE_BASIC(Name, ...) Index_##Name,
#define DEADBYTE_COMMON DEADBYTE_BASIC
#define DEADBYTE_FORMAT(Name, NameWithList, ...)                               \
  Index_##Name, Index_##NameWithList,
#include "abi/LibcCalls.def"
  ReplacedCount
};
// NOLINTEND(readability-identifier-naming)

inline constinit void *NextFunctions[ReplacedCount] = {};

/// The definition that a name would have without the runtime.
void *findNext(const char *Name);
/// The same, looked up only while Known is null.
template <typename Function>
Function *findNextOnce(Function *&Known, const char *Name) {
  if (!loadRelaxed(Known))
    storeRelaxed(Known, reinterpret_cast<Function *>(findNext(Name)));
  return loadRelaxed(Known);
}
/// Runs at start-up, or at the first call that comes sooner.
__attribute__((cold, preserve_most)) void findNextFunctions();

template <typename Pointer> DEADBYTE_INLINE Pointer next(Replaced Index) {
  if (!loadRelaxed(NextFunctions[Index])) [[unlikely]]
    findNextFunctions();
  return reinterpret_cast<Pointer>(loadRelaxed(NextFunctions[Index]));
}

} // namespace deadbyte::libc

#define DEADBYTE_NEXT(Name)                                                    \
  ::deadbyte::libc::next<decltype(&::Name)>(::deadbyte::libc::Index_##Name)

/// Defines Getter(), which returns the C library's version of a function that
/// both runtimes replace. A static link reaches it by its name Inner.
#define DEADBYTE_ORIGINAL(Getter, Name, Inner)                                 \
  static decltype(Name) *Getter() {                                            \
    static decltype(Name) *Known;                                              \
    return ::deadbyte::libc::findNextOnce(Known, #Name);                       \
  }
#else
#define DEADBYTE_NEXT(Name) ::Name
#define DEADBYTE_ORIGINAL(Getter, Name, Inner)                                 \
  extern "C" decltype(Name) Inner;                                             \
  static decltype(Name) *Getter() { return Inner; }
#endif

#endif
