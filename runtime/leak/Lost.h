// Sorts the unmarked blocks into those that no other lost block points to, and
// those that are lost through them. One member stands for a ring.
#ifndef DEADBYTE_RUNTIME_LEAK_LOST_H
#define DEADBYTE_RUNTIME_LEAK_LOST_H

#include "runtime/leak/Graph.h"
#include "runtime/leak/Tally.h"

namespace deadbyte::leak {

/// Judge says of each lost root whether it counts as definitely lost. If not,
/// it is tallied as possibly lost.
void tallyLost(Graph &Blocks, Tally &Into, FunctionRef<bool(Node)> Judge);

} // namespace deadbyte::leak

#endif
