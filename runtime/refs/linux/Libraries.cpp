#include "runtime/refs/linux/Libraries.h"
#include "runtime/refs/System.h"

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" __attribute__((weak, visibility("default"))) const char *
g_type_name(uintptr_t Type);

namespace deadbyte::refs {

bool prepareLibrary(const RefRule &Rule) {
  if (Rule.Library != RefLibrary::CPython)
    return true;
  cpython::exposeDeaths();
  return !cpython::isFreeThreaded();
}

void holdBack(const Event &Destroyed) {
  if (Destroyed.Rule.Library == RefLibrary::Tcl)
    tcl::holdBack(Destroyed.Object);
}

bool isDeadInLibrary(const RefRule &Rule, uintptr_t Object) {
  return Rule.Library == RefLibrary::Tcl && tcl::isDead(Object);
}

bool isPinned(const RefRule &Rule, uintptr_t Object) {
  constexpr uint32_t TypeBits = 3;
  constexpr uint32_t PinnedString = 1 << 15;
  return Rule.Library == RefLibrary::Duktape &&
         (readBits(Object, 4) & (PinnedString | TypeBits)) == PinnedString;
}

Text libraryTypeName(const RefRule &Rule, uintptr_t Object) {
  if (Rule.Library == RefLibrary::Duktape) {
    static constexpr Text Names[] = {"string", "object", "buffer", ""};
    return Names[readBits(Object, 4) % 4];
  }
  if (Rule.Library != RefLibrary::GLib || !g_type_name)
    return {};
  auto Class = *pointerTo<const uintptr_t>(Object);
  return canRead(Class) ? g_type_name(*pointerTo<const uintptr_t>(Class)) : "";
}

} // namespace deadbyte::refs
