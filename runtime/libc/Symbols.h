// Reads the loader's list of objects and their symbol tables. Unlike dlsym,
// none of it allocates, takes a lock or changes what dlerror returns.
#ifndef DEADBYTE_RUNTIME_LIBC_SYMBOLS_H
#define DEADBYTE_RUNTIME_LIBC_SYMBOLS_H

#include "runtime/base/Text.h"

#include <link.h>

namespace deadbyte::libc {

/// Whether the loader looks in the C library before it looks in this runtime.
bool comesAfterLibc();

/// The first object, up to the C library, that defines Name. Null if there is
/// none, or no telling.
const link_map *definerOf(Text Name);

/// Makes every later look-up of Name that ends in the C library yield Target.
/// Says whether it could.
bool redirectInLibc(Text Name, uintptr_t Target);

} // namespace deadbyte::libc

#endif
