// What the store of pool/Entry.h offers besides, on bare metal.
#ifndef DEADBYTE_RUNTIME_BAREMETAL_STORE_H
#define DEADBYTE_RUNTIME_BAREMETAL_STORE_H

#include "runtime/pool/Entry.h"

namespace deadbyte::bare {

/// No entry has ever been outside these.
inline constinit uintptr_t LowestEntry = UINTPTR_MAX;
inline constinit uintptr_t HighestEntry = 0;

/// Whether addEntry will find room.
bool reserveEntry();
/// Gives back the memory that no entry needs, and says whether there was any.
bool trimStore();

} // namespace deadbyte::bare

#endif
