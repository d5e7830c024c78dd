// Apart from Next.cpp, because the preload shim links this alone.
#include "runtime/libc/Next.h"

#ifdef DEADBYTE_REPLACES_LIBC
#include <dlfcn.h>

namespace deadbyte::libc {

void *findNext(const char *Name) {
  // Nothing follows a runtime that was loaded after the C library.
  static bool IsLast;
  void *Found = loadRelaxed(IsLast) ? nullptr : dlsym(RTLD_NEXT, Name);
  if (Found)
    return Found;
  storeRelaxed(IsLast, true);
  return dlsym(RTLD_DEFAULT, Name);
}

} // namespace deadbyte::libc
#endif
