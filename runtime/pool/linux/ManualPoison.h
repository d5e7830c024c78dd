// The regions that a program poisons with AddressSanitizer's calls. Their bytes
// never change, so accesses are found by address. The rounding is that tool's:
// of each aligned 8 bytes, only some of the last can be poisoned.
#ifndef DEADBYTE_RUNTIME_POOL_LINUX_MANUALPOISON_H
#define DEADBYTE_RUNTIME_POOL_LINUX_MANUALPOISON_H

#include "runtime/block/Block.h"

namespace deadbyte::pool {

// These two need all zones.
void addManualPoison(uintptr_t Begin, uintptr_t End, Site Where);
void removeManualPoison(uintptr_t Begin, uintptr_t End);

/// The first poisoned address in a range, or 0.
uintptr_t findManualPoison(uintptr_t Begin, uintptr_t End);
/// Describes the poisoned bytes around Address that one call poisoned.
Block manualRegionAt(uintptr_t Address);

} // namespace deadbyte::pool

#endif
