#include "tools/support/Command.h"

#include <utility>

using namespace llvm;

namespace deadbyte {

Command::Command(StringRef Name, StringRef Summary, StringRef Examples,
                 Action Run, bool TakesCommand)
    : SubCommand(Name, Summary), Examples(Examples), Run(Run),
      TakesCommand(TakesCommand), Previous(std::exchange(Last, this)) {}

Command *Command::find(StringRef Name) {
  Command *Found = Last;
  while (Found && Found->getName() != Name)
    Found = Found->Previous;
  return Found;
}

} // namespace deadbyte
