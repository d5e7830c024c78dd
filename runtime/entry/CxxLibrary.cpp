// The one file of the runtime that is compiled with exceptions.
#include "runtime/entry/CxxLibrary.h"
#include "runtime/stack/Modules.h"

#include <dlfcn.h>

using NewHandler = void (*)();

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
#define DEADBYTE_WEAK extern "C" __attribute__((weak, visibility("default")))
DEADBYTE_WEAK NewHandler _ZSt15get_new_handlerv();
DEADBYTE_WEAK void _ZSt17__throw_bad_allocv();
DEADBYTE_WEAK void __gxx_personality_v0();
DEADBYTE_WEAK void *__cxa_begin_catch(void *) noexcept;
DEADBYTE_WEAK void __cxa_end_catch();

namespace deadbyte {

/// Weak is null if the program loaded its C++ library after it had started.
template <typename Function>
static Function *findInLibrary(Function *Weak,
                               [[maybe_unused]] const char *Name) {
#ifndef DEADBYTE_STATIC
  constexpr const char *Libraries[] = {"libstdc++.so.6", "libc++.so.1"};
  for (const char *Path : Libraries)
    if (void *Library = Weak ? nullptr : dlopen(Path, RTLD_LAZY | RTLD_NOLOAD))
      Weak = reinterpret_cast<Function *>(dlsym(Library, Name));
#endif
  return Weak;
}

static NewHandler newHandler() {
  auto *Get = findInLibrary(_ZSt15get_new_handlerv, "_ZSt15get_new_handlerv");
  return Get ? Get() : nullptr;
}

bool hasNewHandler() { return newHandler(); }

void callNewHandlerOrThrow() {
  NewHandler Handler = newHandler();
  if (!Handler)
    Handler =
        findInLibrary(_ZSt17__throw_bad_allocv, "_ZSt17__throw_bad_allocv");
  if (!Handler)
    fatal(
        "operator new is out of memory, and has no C++ library to throw with");
  Handler();
}

void *nullOnException(FunctionRef<void *()> Allocate) {
  // Naming these here is what makes the compiler's own references weak.
  if (!__gxx_personality_v0 || !__cxa_begin_catch || !__cxa_end_catch)
    return Allocate();
  try {
    return Allocate();
  } catch (...) {
    return nullptr;
  }
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

void *findShadowedOperator([[maybe_unused]] const char *Name) {
#ifndef DEADBYTE_STATIC
  void *Next = dlsym(RTLD_NEXT, Name);
  int Index = Next ? findModule(addressOf(Next)) : -1;
  if (Index >= 0 && !isCxxLibrary(moduleAt(Index)) &&
      // A whole allocator is overruled, as its malloc is.
      findModule(addressOf(dlsym(RTLD_NEXT, "malloc"))) != Index)
    return Next;
  if (!Next)
    dlerror();
#endif
  return nullptr;
}

} // namespace deadbyte
