#include "plugin/rules/Arguments.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"

using namespace llvm;

namespace deadbyte {

Expected<Request> readArguments(ArrayRef<std::string> Arguments, StringRef,
                                bool) {
  Request Asked;
  for (StringRef Argument : Arguments) {
    if (!Argument.consume_front("checks="))
      return createStringError("unknown plugin argument '" + Argument + "'");
    Asked.Bound.Checks = 0;
    for (StringRef Name : split(Argument, ','))
      Asked.Bound.Checks |= StringSwitch<uint32_t>(Name)
                                .Case("heap", HeapChecks)
                                .Case("access", AccessChecks)
                                .Case("refs", RefsChecks)
                                .Default(0);
  }
  return Asked;
}

} // namespace deadbyte
