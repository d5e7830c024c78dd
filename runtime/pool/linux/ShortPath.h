// The usual allocation and the usual free, settled in few steps. Whatever is
// not usual, a fault above all, is left as it was for the role's own hooks.
#ifndef DEADBYTE_RUNTIME_POOL_LINUX_SHORTPATH_H
#define DEADBYTE_RUNTIME_POOL_LINUX_SHORTPATH_H

#include "runtime/pool/Hook.h"

namespace deadbyte::pool {

/// Does all that leaveCall would after an allocation, or else nothing.
bool tryToRecord(Hook &This);
/// Does all that enterCall would for a free whose body is not to run now, or
/// else nothing.
bool tryToFree(const PoolRule &Rule, const PoolCall &Call, const Caller &From);

} // namespace deadbyte::pool

#endif
