// Who may change the pools' records. Each pool is in one zone, and each zone
// has a lock, so that threads with pools of their own do not wait for each
// other.
//
// - A pool's zone covers the pool and the fields of its entries, and lets its
//   holder read the heaps, the keys and the tree.
// - To add or remove entries, that holder must also claim their addresses.
// - Everything else takes all zones. A function needs that unless it says less.
//
// There is only one zone until threads get in each other's way. Zones are taken
// before the main heap's locks, and an allocator's own code never runs under
// one. On bare metal the Guard covers everything, and all of this does nothing.
#ifndef DEADBYTE_RUNTIME_POOL_LOCKING_H
#define DEADBYTE_RUNTIME_POOL_LOCKING_H

#include "runtime/pool/ActiveCalls.h"

#ifdef __linux__
#include "runtime/pool/linux/Zones.h"
#endif

namespace deadbyte::pool {

#ifndef __linux__
inline void lockPools(PoolThread & /*Thread*/) {}
inline void lockPool(PoolThread & /*Thread*/, const Pool * /*Wanted*/) {}
inline void unlockPools(PoolThread & /*Thread*/) {}
inline void setBusy(PoolThread & /*Thread*/, bool /*IsBusy*/) {}
inline bool holdsAny(const PoolThread & /*Thread*/) { return false; }
inline bool holdsAll(const PoolThread & /*Thread*/) { return true; }
inline bool holds(const PoolThread & /*Thread*/, const Pool & /*Asked*/) {
  return true;
}
inline void widen(PoolThread & /*Thread*/) {}
inline bool claim(PoolThread & /*Thread*/, const Pool & /*For*/,
                  uintptr_t /*Begin*/, uintptr_t /*End*/) {
  return true;
}
#endif

class PoolLocked {
public:
  explicit PoolLocked(PoolThread &Thread) : Thread(Thread) {
    lockPools(Thread);
  }
  DEADBYTE_INLINE PoolLocked(PoolThread &Thread, const Pool *Wanted)
      : Thread(Thread) {
    lockPool(Thread, Wanted);
  }
  DEADBYTE_INLINE ~PoolLocked() { unlockPools(Thread); }
  PoolLocked(const PoolLocked &) = delete;
  PoolLocked &operator=(const PoolLocked &) = delete;

private:
  PoolThread &Thread;
};

/// Runs Work with all zones, unless a signal has interrupted this thread while
/// it holds one.
template <typename Callable> void withPoolsLocked(Callable Work) {
  PoolThread &Thread = poolThreadOf(thisThread());
  if (holdsAny(Thread))
    return;
  PoolLocked Hold(Thread);
  Work();
}

} // namespace deadbyte::pool

#endif
