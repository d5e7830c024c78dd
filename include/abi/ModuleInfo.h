// What an instrumented object file says about itself. It holds no pointer, so
// it reads the same in the file as in memory. A constructor passes each one to
// __deadbyte_register_v1; a tool finds them in a file by their magic bytes.
#ifndef DEADBYTE_ABI_MODULEINFO_H
#define DEADBYTE_ABI_MODULEINFO_H

#include <stdint.h>

namespace deadbyte {

enum Check : uint8_t {
  HeapChecks = 1,
  AccessChecks = 2,
  RefsChecks = 4,
  AllChecks = HeapChecks | AccessChecks | RefsChecks,
  /// Not one of `checks=`: the module's access checks read the address filter.
  ByAddressChecks = 8,
};

constexpr char ModuleInfoSection[] = ".rodata.deadbyte_modules";
constexpr char ModuleInfoMagic[] = "\177deadbyte-v1";

struct ModuleInfo {
  /// ModuleInfoMagic, without its terminator.
  char Magic[sizeof(ModuleInfoMagic) - 1];
  uint32_t Checks;

  /// A terminated text follows, of lines whose fields are separated by tabs:
  ///
  ///   rules    SOURCE           a preset or a file that was in force
  ///   rule     FILE:LINE NAME   a rule of the user's own
  ///   matched  FILE:LINE NAME   that rule matched something here
  ///   macro    FILE:LINE NAME   its name is a macro here
  ///
  /// The `rule` lines have a ModuleInfo of their own, which the linker keeps
  /// once for all the objects that were built with the same rules.
  const char *text() const { return reinterpret_cast<const char *>(this + 1); }
};

} // namespace deadbyte

/// A link without the runtime reports this name as undefined, so it says what
/// to do.
#define DEADBYTE_REGISTER_SYMBOL                                               \
  "__deadbyte_register_v1__link_with_deadbyte_cc_or_deadbyte_flags_link"

extern "C" void __deadbyte_register_v1(
    const deadbyte::ModuleInfo *Info) __asm__(DEADBYTE_REGISTER_SYMBOL);

#endif
