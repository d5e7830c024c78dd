// The latest blocks whose memory has gone back to malloc, to an outer pool or
// to the kernel. They cause no report: they only give a better name to the
// memory in a report that is made anyway.
#ifndef DEADBYTE_RUNTIME_POOL_LINUX_GRAVEYARD_H
#define DEADBYTE_RUNTIME_POOL_LINUX_GRAVEYARD_H

#include "runtime/block/Block.h"

namespace deadbyte::pool {

/// Finds a block that was buried in a freed block of the main heap.
bool findBuriedInHeap(uintptr_t Address, Block &Found);
/// Finds one that was buried in no block.
bool findBuriedElsewhere(uintptr_t Address, Block &Found);

} // namespace deadbyte::pool

#endif
