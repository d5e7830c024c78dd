#include "runtime/base/Options.h"

namespace deadbyte {

constinit Options Settings;

static size_t editDistance(Text Given, Text Known) {
  constexpr size_t Longest = 63;
  size_t Length = min(Known.size(), Longest);
  size_t Row[Longest + 1];
  for (size_t J = 0; J <= Length; ++J)
    Row[J] = J;
  for (char Character : Given) {
    size_t Diagonal = Row[0]++;
    for (size_t J = 1; J <= Length; ++J) {
      size_t Replaced = Diagonal + (Character != Known[J - 1]);
      Diagonal = Row[J];
      Row[J] = min(Replaced, min(Row[J], Row[J - 1]) + 1);
    }
  }
  return Row[Length];
}

/// A part of a name is nearer to it than a short name that it does not
/// resemble.
static size_t distance(Text Given, Text Known) {
  return Given.size() > 2 && Known.contains(Given) ? 1
                                                   : editDistance(Given, Known);
}

void suggestNearest(Text Given, const Text *Choices, size_t Count,
                    Output &Error) {
  Text Nearest = Choices[0];
  for (size_t I = 1; I < Count; ++I)
    if (distance(Given, Choices[I]) < distance(Given, Nearest))
      Nearest = Choices[I];
  Error << '\'' << Given << "'; did you mean '" << Nearest << "'?";
}

/// Each of these returns what the value should have been, or null.
static const char *parseValue(Text Value, bool &Flag) {
  Flag = Value == "1" || Value == "true";
  return Flag || Value == "0" || Value == "false" ? nullptr : "0 or 1";
}
static const char *parseValue(Text Value, uint64_t &Number) {
  return Value.toNumber(Number) ? nullptr : "a whole number, 0 or above";
}
static const char *parseValue(Text Value, Text &String) {
  String = Value;
  return nullptr;
}

template <typename Type>
static bool setValue(Text Key, Text Value, Type &Field, Output &Error) {
  const char *Wanted = parseValue(Value, Field);
  if (Wanted)
    Error << "bad value '" << Value << "' for " << Key << ": give " << Wanted;
  return !Wanted;
}

static bool setOption(Text Key, Text Value, Options &Into, Output &Error) {
#define DEADBYTE_OPTION(Type, Field, Name, Default, Help)                      \
  if (Key == (Name))                                                           \
    return setValue(Key, Value, Into.Field, Error);
#include "abi/Options.def"
#undef DEADBYTE_OPTION

  static constexpr Text Names[] = {
#define DEADBYTE_OPTION(Type, Field, Name, Default, Help) Name,
#include "abi/Options.def"
#undef DEADBYTE_OPTION
  };
  suggestNearest(Key, Names, sizeof(Names) / sizeof(Text),
                 Error << "unknown option ");
  return false;
}

bool parseOptions(Text List, Options &Into, Output &Error) {
  while (!List.empty()) {
    Text Item = List.takeUntil(':');
    if (Item.empty())
      continue;
    Text Key = Item.takeUntil('=');
    if (!setOption(Key, Item, Into, Error))
      return false;
  }
  Into.RefStackDepth =
      min(max<uint64_t>(Into.RefStackDepth, 1), Into.StackDepth);
  if (Into.StackDepth - 1 < MaxStackDepthOption)
    return true;
  Error << "bad value for stack_depth: give 1 to " << MaxStackDepthOption;
  return false;
}

void listOptions(Output &Out) {
  constexpr Options Defaults;
  Out << "DEADBYTE_OPTIONS=key=value:key=value takes these keys, shown with "
         "their defaults:\n";
#define DEADBYTE_OPTION(Type, Field, Name, Default, Help)                      \
  Out << "  " Name "=" << Defaults.Field << "\n      " Help "\n";
#include "abi/Options.def"
#undef DEADBYTE_OPTION
}

} // namespace deadbyte
