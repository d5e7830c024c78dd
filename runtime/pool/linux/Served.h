// Blocks that the main heap serves in a pool's place. They have no entries: the
// main heap knows all about them but their pool.
#ifndef DEADBYTE_RUNTIME_POOL_LINUX_SERVED_H
#define DEADBYTE_RUNTIME_POOL_LINUX_SERVED_H

#include "runtime/pool/Pools.h"

namespace deadbyte::pool {

/// Fills in the heap's name and how the block was freed. Takes no lock.
void nameServed(Block &Served);
/// Visits a pool's live served blocks. Needs PoolLock.
void forEachServed(const Pool &Owner, FunctionRef<void(const Block &)> Visit);

} // namespace deadbyte::pool

#endif
