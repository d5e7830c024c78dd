#include "runtime/refs/Trails.h"
#include "runtime/base/RecentCounts.h"

namespace deadbyte::refs {

namespace {
struct Node {
  Step Last;
  uint16_t Parent;
  uint16_t Length;
};
} // namespace

static constexpr unsigned LongestTrail = 128;
static constinit Table<Node, TrailBits> Nodes;

/// The fuller the tree, the more requests it takes, so there is always room for
/// a trail that very many objects share.
static bool isPopular(uint64_t Hash) {
  static constinit RecentCounts Requests;
  return Requests.add(Hash) >= 8 + (Nodes.end() / 8);
}

static DEADBYTE_COLD uint32_t addTrail(uint32_t Trail, Step Made,
                                       uint64_t Hash) {
  uint16_t Length = Trail ? Nodes[Trail].Length + 1 : 1;
  if (Length > LongestTrail)
    return 0;
  Made.Holder = 0;
  Locked Hold(TablesLock);
  uint32_t Next = Nodes.add({Made, static_cast<uint16_t>(Trail), Length});
  if (!Next)
    return 0;
  uint64_t I = Hash >> (63 - TrailBits);
  while (TrailEdges[I])
    I = (I + 1) % (2U << TrailBits);
  storeRelease(TrailEdges[I], (Hash >> TrailBits << TrailBits) | Next);
  return Next;
}

uint32_t extendTrail(uint32_t Trail, Step Made) {
  if (uint32_t Next = followTrail(Trail, Made))
    return Next;
  uint64_t Hash = hashOfEdge(Trail, Made);
  // A trail keeps no holders, which a few objects can well afford.
  constexpr uint32_t FewLogs = 8192;
  return Logs.end() < FewLogs || !isPopular(Hash) ? 0
                                                  : addTrail(Trail, Made, Hash);
}

Step lastOfTrail(uint32_t Trail) { return Nodes[Trail].Last; }

void forEachTrailStep(uint32_t Trail, FunctionRef<void(Step)> Visit) {
  uint16_t Path[LongestTrail];
  unsigned Length = 0;
  for (; Trail && Trail < Nodes.end(); Trail = Nodes[Trail].Parent)
    Path[Length++] = Trail;
  while (Length)
    Visit(Nodes[Path[--Length]].Last);
}

bool isAmongFirstDeaths(uint32_t Trail) {
  static uint8_t Deaths[1U << TrailBits];
  uint8_t Before = loadRelaxed(Deaths[Trail % sizeof(Deaths)]);
  if (!Trail || Before >= 32)
    return false;
  storeRelaxed(Deaths[Trail % sizeof(Deaths)], Before + 1);
  return true;
}

} // namespace deadbyte::refs
