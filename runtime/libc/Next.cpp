#include "runtime/libc/Next.h"

#ifdef DEADBYTE_REPLACES_LIBC
#include "runtime/base/Text.h"

#include <errno.h>

namespace deadbyte::libc {

void findNextFunctions() {
  static constexpr char Names[] =
#define DEADBYTE_BASIC(Name, ...) #Name "\0"
#define DEADBYTE_COMMON DEADBYTE_BASIC
#define DEADBYTE_FORMAT(Name, NameWithList, ...) #Name "\0" #NameWithList "\0"
#include "abi/LibcCalls.def"
      ;
  int Saved = errno;
  const char *Name = Names;
  for (void *&Function : NextFunctions) {
    if (!loadRelaxed(Function))
      storeRelaxed(Function, findNext(Name));
    Name = Text(Name).end() + 1;
  }
  errno = Saved;
}

/// Later, the first call might come from a signal handler or a forked child.
__attribute__((constructor(101))) static void findEarly() {
  findNextFunctions();
}

} // namespace deadbyte::libc
#endif
