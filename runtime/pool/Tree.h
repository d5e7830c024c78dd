// Pools that have parents. All of it needs all zones.
#ifndef DEADBYTE_RUNTIME_POOL_TREE_H
#define DEADBYTE_RUNTIME_POOL_TREE_H

#include "runtime/pool/Pools.h"

namespace deadbyte::pool {

/// Does nothing if that would close a ring.
void setParent(Pool &Child, Pool *Parent);

/// Set by setParent, so that firmware which never calls it links no more.
struct TreeObserverTable {
  void (*ForEach)(Pool &Root, FunctionRef<void(Pool &)> Visit);
  void (*Leave)(Pool &Old);
};
inline constinit TreeObserverTable TreeObservers{};

/// Visits children before their parents. Visit may end the pool it is given.
DEADBYTE_OUTLINE_IF_BARE inline void
forEachInTree(Pool &Root, FunctionRef<void(Pool &)> Visit) {
  if (Root.FirstChild)
    TreeObservers.ForEach(Root, Visit);
  else
    Visit(Root);
}

/// Its children become roots.
inline void leaveTree(Pool &Old) {
  if (TreeObservers.Leave)
    TreeObservers.Leave(Old);
}

} // namespace deadbyte::pool

#endif
