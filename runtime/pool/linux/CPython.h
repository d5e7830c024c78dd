// The interpreter frees and reuses pymalloc's blocks where no rule can see it.
// Its own allocator hooks show those calls.
#ifndef DEADBYTE_RUNTIME_POOL_LINUX_CPYTHON_H
#define DEADBYTE_RUNTIME_POOL_LINUX_CPYTHON_H

#include "runtime/pool/Pools.h"

namespace deadbyte::pool {

/// Only the first call does anything. The caller holds the interpreter's lock.
void watchInterpreter(Heap &Of);
/// False if what pymalloc frees goes back to a malloc that we cannot see.
bool canWatchPythonBlock(const Entry &Subject);

} // namespace deadbyte::pool

#endif
