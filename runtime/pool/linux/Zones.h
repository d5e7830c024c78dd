// The locks that Locking.h describes.
#ifndef DEADBYTE_RUNTIME_POOL_LINUX_ZONES_H
#define DEADBYTE_RUNTIME_POOL_LINUX_ZONES_H

#include "runtime/pool/ActiveCalls.h"

namespace deadbyte::pool {

constexpr unsigned MaxZones = 16;
constexpr unsigned char AllZones = MaxZones;

/// A value for each zone, no two of them on one cache line.
template <typename Value> class PerZone {
public:
  Value &operator[](unsigned Zone) { return Values[Zone].Held; }

private:
  struct alignas(128) {
    Value Held{};
  } Values[MaxZones];
};

struct ZoneState {
  Mutex Lock;
  /// Who allocated last, and from what.
  const PoolThread *LatestThread = nullptr;
  const Pool *LatestPool = nullptr;
  /// The weight of its pools' quarantines.
  size_t Quarantined = 0;
};

extern constinit PerZone<ZoneState> Zones;
/// It only rises, and only for the holder of all.
extern constinit unsigned ZonesInUse;

void lockAllZones();
void unlockAllZones();

/// Keeps this thread's signal handlers out of the hooks, as a zone does.
DEADBYTE_INLINE void setBusy(PoolThread &Thread, bool IsBusy) {
  __atomic_signal_fence(__ATOMIC_SEQ_CST);
  storeRelaxed(Thread.HoldsLock, IsBusy);
  __atomic_signal_fence(__ATOMIC_SEQ_CST);
}
DEADBYTE_INLINE bool holdsAny(const PoolThread &Thread) {
  return loadRelaxed(Thread.HoldsLock);
}
DEADBYTE_INLINE bool holdsAll(const PoolThread &Thread) {
  return ZonesInUse == 1 || Thread.Held == AllZones;
}
DEADBYTE_INLINE bool holds(const PoolThread &Thread, const Pool &Asked) {
  return holdsAll(Thread) || Thread.Held == loadRelaxed(Asked.Zone);
}

void lockPools(PoolThread &Thread);
void unlockAmongZones(PoolThread &Thread);
DEADBYTE_INLINE void unlockPools(PoolThread &Thread) {
  if (ZonesInUse == 1) [[likely]]
    Zones[0].Lock.unlock();
  else
    unlockAmongZones(Thread);
  storeRelaxed(Thread.HoldsLock, false);
}

/// Trades one zone for all. What was looked up before may have changed.
void widen(PoolThread &Thread);

/// Takes at least the zone of Wanted, which may have ended, or else any zone.
DEADBYTE_INLINE void lockPool(PoolThread &Thread, const Pool *Wanted) {
  unsigned char Zone = Wanted ? loadRelaxed(Wanted->Zone) : Thread.Home;
  storeRelaxed(Thread.HoldsLock, true);
  Zones[Zone].Lock.lock();
  Thread.Held = Zone;
  if (Wanted && Wanted->Zone != Zone) [[unlikely]]
    widen(Thread);
}

bool claimAmongZones(PoolThread &Thread, const Pool &For, uintptr_t Begin,
                     uintptr_t End);
/// Whether the holder of For's zone may replace the entries in a range, until
/// it unlocks. If not, it has to widen.
DEADBYTE_INLINE bool claim(PoolThread &Thread, const Pool &For, uintptr_t Begin,
                           uintptr_t End) {
  return holdsAll(Thread) || claimAmongZones(Thread, For, Begin, End);
}

/// Where a thread remembers the pool of a heap that has a key.
DEADBYTE_INLINE Pool *&recentPlace(PoolThread &Thread, const void *Of,
                                   uintptr_t Key) {
  return Thread.Recent[((Key + addressOf(Of)) * GoldenRatio) >>
                       (64 - PoolThread::RecentBits)];
}

/// Whether no other thread has allocated in a pool's zone since this one did.
DEADBYTE_INLINE bool hasZoneToItself(const PoolThread &Thread,
                                     const Pool &Used) {
  return isSingleThreaded() || Zones[Used.Zone].LatestThread == &Thread;
}
/// Notes that a thread allocates from a pool whose zone it holds. True if
/// another thread's pools are so often in its way that it should call moveHome.
bool isCrowded(PoolThread &Thread, Pool &Used);
/// Puts a pool in the thread's own zone.
void moveHome(PoolThread &Thread, Pool &Moved);

} // namespace deadbyte::pool

#endif
