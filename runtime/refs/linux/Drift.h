// Lists the counts that have changed since a checkpoint, by site.
#ifndef DEADBYTE_RUNTIME_REFS_LINUX_DRIFT_H
#define DEADBYTE_RUNTIME_REFS_LINUX_DRIFT_H

#include "runtime/base/Basics.h"

namespace deadbyte::refs {

/// Serial is that of the first block after the checkpoint.
void takeCheckpoint(uint64_t Serial);
/// Writes notes, and returns how many counts have drifted.
size_t reportDrift(uint64_t Serial);

} // namespace deadbyte::refs

#endif
