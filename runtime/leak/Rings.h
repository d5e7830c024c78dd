// Finds the cycle of owning references that keeps lost counted objects alive.
#ifndef DEADBYTE_RUNTIME_LEAK_RINGS_H
#define DEADBYTE_RUNTIME_LEAK_RINGS_H

#include "runtime/leak/Graph.h"

namespace deadbyte::leak {

/// Members are a lost root and then all that it holds. If a cycle among them
/// also leads back to that root, this lists it, from the counted block First.
bool findRefCycle(Graph &Blocks, const Vector<Node> &Members,
                  Vector<RingLink> &Ring, Node &First);

} // namespace deadbyte::leak

#endif
