// The run-time options, expanded from abi/Options.def.
#ifndef DEADBYTE_RUNTIME_BASE_OPTIONS_H
#define DEADBYTE_RUNTIME_BASE_OPTIONS_H

#include "runtime/base/Output.h"

namespace deadbyte {

#ifdef __linux__
struct Options {
  using Flag = bool;
  using Number = uintptr_t;
  using String = Text;

#define DEADBYTE_OPTION(Type, Field, Name, Default, Help) Type Field = Default;
#include "abi/Options.def"
#undef DEADBYTE_OPTION
};
#else
/// Each option is a variable of its own, so an unused one takes no flash.
struct UsualOptions {
  using Flag = bool;
  using Number = uintptr_t;
  using String = const char *;

#define DEADBYTE_OPTION(Type, Field, Name, Default, Help)                      \
  static inline Type Field = Default;
#include "abi/Options.def"
#undef DEADBYTE_OPTION
};
struct Options : UsualOptions {
  static inline Number PoolQuarantineKB = 8;
  static inline Text Trace;
  static inline Text TraceScheme;
};
#endif

constexpr unsigned MaxStackDepthOption = 128;

/// The options in force. They are set once, before the first allocation.
extern constinit Options Settings;

/// Applies a list of the form key=value:key=value. String options point into
/// List afterwards. On a bad item it explains in Error and returns false.
bool parseOptions(Text List, Options &Into, Output &Error);

/// Says in Error that Given is not one of Choices, and which one is nearest.
void suggestNearest(Text Given, const Text *Choices, size_t Count,
                    Output &Error);

void listOptions(Output &Out);

} // namespace deadbyte

#endif
