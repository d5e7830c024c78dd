#include "runtime/pool/linux/Zones.h"
#include "runtime/pool/Surroundings.h"
#include "runtime/pool/linux/Served.h"
#include "runtime/pool/linux/SideMap.h"

namespace deadbyte::pool {

constinit PerZone<ZoneState> Zones;
constinit unsigned ZonesInUse = 1;

/// A thread or a pool stays where it is for this many collisions.
static constexpr unsigned Patience = 64;

void lockAllZones() {
  Zones[0].Lock.lock();
  for (unsigned Zone = 1; Zone < ZonesInUse; ++Zone)
    Zones[Zone].Lock.lock();
}

void unlockAllZones() {
  for (unsigned Zone = ZonesInUse; Zone--;)
    Zones[Zone].Lock.unlock();
}

void lockPools(PoolThread &Thread) {
  storeRelaxed(Thread.HoldsLock, true);
  lockAllZones();
  Thread.Held = AllZones;
}

void unlockAmongZones(PoolThread &Thread) {
  if (Thread.ClaimEnd)
    unlockTiles(Thread.ClaimBegin, Thread.ClaimEnd);
  Thread.ClaimEnd = 0;
  if (Thread.Held == AllZones)
    unlockAllZones();
  else
    Zones[Thread.Held].Lock.unlock();
}

void widen(PoolThread &Thread) {
  if (holdsAll(Thread))
    return;
  unlockAmongZones(Thread);
  lockPools(Thread);
}

bool claimAmongZones(PoolThread &Thread, const Pool &For, uintptr_t Begin,
                     uintptr_t End) {
  // The entries that are in the way reach a little further.
  constexpr size_t Margin = 256;
  constexpr size_t LongestClaim = 128 * KiB;
  if (End - Begin > LongestClaim || Begin < Margin)
    return false;
  uintptr_t First = roundDown(Begin - Margin, TileBytes);
  uintptr_t Limit = roundUp(End + Margin, TileBytes);
  if (!tryToLockTiles(First, Limit))
    return false;
  Thread.ClaimBegin = First;
  Thread.ClaimEnd = Limit;
  return !searchEntries(Begin, End, [&](const Entry &Each) {
    const Pool &Owner = *Each.Owner;
    // The block that the range was carved from is only read.
    if (Each.Flags & PoolMemory)
      return Each.State != Life::Live || &Owner == &For || Owner.HasEnded ||
             Begin < Each.Address || Each.end() < End ||
             Each.Size == End - Begin;
    // Without its key, a pool would go when its last entry does.
    return !holds(Thread, Owner) || !Owner.IsKnown ||
           Each.extentBegin() < First || Limit < Each.extentEnd();
  });
}

bool isCrowded(PoolThread &Thread, Pool &Used) {
  ZoneState &Own = Zones[Used.Zone];
  bool Collides = Own.LatestThread != &Thread && Own.LatestPool != &Used;
  Own.LatestThread = &Thread;
  Own.LatestPool = &Used;
  if (!Collides)
    return false;
  if (!Thread.Home)
    return ++Thread.Collisions >= Patience;
  // A pool that threads share must not follow each of them for ever.
  if (Used.Zone == Thread.Home)
    return false;
  ++Used.Collisions;
  return Used.Collisions >= Patience && isPowerOfTwo(Used.Collisions);
}

void moveHome(PoolThread &Thread, Pool &Moved) {
  static unsigned Homes;
  if (!Thread.Home && Thread.Collisions >= Patience) {
    Thread.Home = 1 + (Homes++ % (MaxZones - 1));
    Thread.Held = AllZones;
    if (Thread.Home == ZonesInUse) {
      Zones[Thread.Home].Lock.lock();
      storeRelaxed(ZonesInUse, Thread.Home + 1);
    }
  }
  moveServedToZone(Moved, Thread.Home);
  Moved.Delayed.countIn(Zones[Thread.Home].Quarantined);
  storeRelaxed(Moved.Zone, Thread.Home);
}

void startPool(Pool &Made) {
  const HeapTraits &Traits = Made.Of->Traits;
  Made.IsPlain = Traits.Pads != HeapPads::Both &&
                 Traits.KeepBegin == Traits.KeepEnd && !Traits.BlocksArePools;
  moveHome(poolThreadOf(thisThread()), Made);
}

DEADBYTE_HOT bool areQuarantinesFull(const Pool &Asked) {
  return Zones[Asked.Zone].Quarantined * ZonesInUse / MiB >=
         Settings.QuarantineMB;
}

} // namespace deadbyte::pool
