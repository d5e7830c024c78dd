// The histories that many objects share: a tree of steps, in which a trail is
// the path to one node. Trail 0 is empty. Firmware has none.
#ifndef DEADBYTE_RUNTIME_REFS_TRAILS_H
#define DEADBYTE_RUNTIME_REFS_TRAILS_H

#include "runtime/refs/History.h"

namespace deadbyte::refs {

constexpr unsigned TrailBits = 14;
/// A hash table of the edges: the hash of each, above the trail it leads to.
inline constinit uint64_t TrailEdges[2U << TrailBits];

DEADBYTE_INLINE uint64_t hashOfEdge(uint32_t Trail, Step Made) {
  Made.Holder = Trail;
  return __builtin_bit_cast(uint64_t, Made) * GoldenRatio;
}

/// The trail that is one step longer, or 0 if there is none.
DEADBYTE_INLINE uint32_t followTrail(uint32_t Trail, Step Made) {
  uint64_t Hash = hashOfEdge(Trail, Made);
  uint64_t Index = Hash >> (63 - TrailBits);
  uint64_t Edge = loadAcquire(TrailEdges[Index]);
  while ((Edge ^ Hash) >> TrailBits) [[unlikely]] {
    if (!Edge)
      return 0;
    Edge = loadAcquire(TrailEdges[++Index % (2U << TrailBits)]);
  }
  return Edge % (1U << TrailBits);
}

/// The same, but adds the trail if several objects have lately asked for it.
uint32_t extendTrail(uint32_t Trail, Step Made);
Step lastOfTrail(uint32_t Trail);
/// Oldest first.
void forEachTrailStep(uint32_t Trail, FunctionRef<void(Step)> Visit);
/// Counts the death of an object that has this trail.
bool isAmongFirstDeaths(uint32_t Trail);

} // namespace deadbyte::refs

#endif
