// Blocks that the main heap serves in a pool's place. They have no entries: the
// main heap knows all about them but their pool.
#ifndef DEADBYTE_RUNTIME_POOL_LINUX_SERVED_H
#define DEADBYTE_RUNTIME_POOL_LINUX_SERVED_H

#include "runtime/pool/Pools.h"

namespace deadbyte::pool {

/// Fills in the heap's name and how the block was freed. Takes no lock.
void nameServed(Block &Served);
/// Visits a pool's live served blocks. Needs its zone.
void forEachServed(const Pool &Owner, FunctionRef<void(const Block &)> Visit);
/// Whether a pool's live block starts at Address. Needs its zone.
bool isServedTo(const Pool &Owner, uintptr_t Address);
/// To be called before a pool moves there.
void moveServedToZone(const Pool &Moved, unsigned Zone);

} // namespace deadbyte::pool

#endif
