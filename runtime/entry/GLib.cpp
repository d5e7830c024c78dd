// Before 2.76, GLib hides its objects in slices unless G_SLICE says otherwise.
// It asks in its constructor, which may run before ours, so getenv answers.
#include "runtime/stack/Modules.h"

#include <stdlib.h>
#include <unistd.h>

using namespace deadbyte;

#ifndef DEADBYTE_STATIC
DEADBYTE_EXPORT char *getenv(const char *Name) noexcept {
  Text Wanted = Name;
  for (char **Each = environ; Each && *Each && !Wanted.empty(); ++Each) {
    size_t Same = 0;
    while (Same < Wanted.size() && (*Each)[Same] == Wanted[Same])
      ++Same;
    if (Same == Wanted.size() && (*Each)[Same] == '=')
      return *Each + Same + 1;
  }
  static char UseMalloc[] = "always-malloc";
  int Asker = Wanted == "G_SLICE"
                  ? findModule(addressOf(__builtin_return_address(0)))
                  : -1;
  return Asker >= 0 && moduleAt(Asker).Path.contains("libglib-2.0") ? UseMalloc
                                                                    : nullptr;
}
#endif
