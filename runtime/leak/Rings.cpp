// Each uncounted block is taken for a part of one counted object: its payload,
// or a container's buffer. Only pointers to counted blocks are then edges
// between objects, so a list inside one object is no cycle, and neither is the
// plain pointer to a payload that a weak reference has.
#include "runtime/leak/Rings.h"

namespace deadbyte::leak {

namespace {

constexpr uint32_t Nobody = UINT32_MAX;

class RingFinder {
public:
  RingFinder(Graph &Blocks, const Vector<Node> &Members);
  ~RingFinder();
  RingFinder(const RingFinder &) = delete;
  RingFinder &operator=(const RingFinder &) = delete;

  bool find(Vector<RingLink> &Ring, Node &First);

private:
  /// A pointer from one member to another.
  struct Edge {
    uint32_t From;
    uint32_t To;
    HeapPointer Pointer;
  };
  struct Member {
    /// For a part, the object that it belongs to and the way from there.
    uint32_t Object = Nobody;
    Edge Way = {};
    /// For an object, its edges that are yet to be tried.
    size_t NextEdge = 0;
    size_t EndOfEdges = 0;
    bool Expanded = false;
    bool OnPath = false;
    bool Seen = false;
  };

  bool isCounted(uint32_t Index) const {
    return Nodes[Index].flags() & CountedBlock;
  }
  void forEachEdge(uint32_t From, FunctionRef<void(const Edge &)> Visit);
  void assignPayloads();
  void expand(uint32_t Object);
  bool searchFrom(uint32_t Start);
  bool leadsToRoot(uint32_t Start);
  void list(const Edge &Closing, Vector<RingLink> &Ring) const;

  Graph &Blocks;
  const Vector<Node> &Nodes;
  Vector<Member> Members;
  Map<uint32_t> Places;
  Vector<Edge> Edges;
  Vector<Edge> Path;
  Vector<uint32_t> Work;
};

} // namespace

RingFinder::RingFinder(Graph &Blocks, const Vector<Node> &Members)
    : Blocks(Blocks), Nodes(Members) {
  for (uint32_t I = 0; I < Nodes.size(); ++I) {
    Places[addressOf(Nodes[I].Of)] = I;
    this->Members.push({});
  }
}

RingFinder::~RingFinder() {
  Members.release();
  Places.release();
  Edges.release();
  Path.release();
  Work.release();
}

void RingFinder::forEachEdge(uint32_t From,
                             FunctionRef<void(const Edge &)> Visit) {
  Blocks.forEachEdge(Nodes[From], [&](Node Target, HeapPointer By) {
    const uint32_t *To = Places.find(addressOf(Target.Of));
    if (To && By.Holder != NoHolder)
      Visit({From, *To, By});
  });
}

/// Of the counted blocks that point to a payload, its control block is
/// smallest.
void RingFinder::assignPayloads() {
  for (uint32_t I = 0; I < Nodes.size(); ++I)
    if (isCounted(I))
      forEachEdge(I, [&](const Edge &Each) {
        uint32_t &Object = Members[Each.To].Object;
        if (Object == Nobody || Nodes[I].Size < Nodes[Object].Size)
          Object = I;
      });
}

void RingFinder::expand(uint32_t Object) {
  Members[Object].Expanded = true;
  Members[Object].NextEdge = Edges.size();
  size_t Unsure = Edges.size();
  for (Work.push(Object); !Work.empty();)
    forEachEdge(Work.pop(), [&](const Edge &Each) {
      Member &Part = Members[Each.To];
      if (isCounted(Each.To)) {
        const Ownership Owned =
            RefLeakObservers.Owns(Each.Pointer, Blocks.blockOf(Nodes[Each.To]));
        if (Owned != Ownership::None)
          Edges.push(Each);
        // The search tries the first edges first.
        if (Owned == Ownership::Sure) {
          Edges.back() = Edges[Unsure];
          Edges[Unsure++] = Each;
        }
      } else if (!Part.Expanded &&
                 (Part.Object == Nobody || Part.Object == Object)) {
        Part.Object = Object;
        Part.Way = Each;
        Part.Expanded = true;
        Work.push(Each.To);
      }
    });
  Members[Object].EndOfEdges = Edges.size();
}

/// On success, the last edge of Path leads to an object that is on it already.
bool RingFinder::searchFrom(uint32_t Start) {
  for (Path.push({Nobody, Start, {}}); !Path.empty();) {
    const uint32_t Object = Path.back().To;
    Member &Here = Members[Object];
    if (!Here.Expanded)
      expand(Object);
    Here.OnPath = Here.NextEdge < Here.EndOfEdges;
    if (!Here.OnPath) {
      Path.pop();
    } else if (Members[Path.push(Edges[Here.NextEdge++]).To].OnPath) {
      return true;
    }
  }
  return false;
}

bool RingFinder::leadsToRoot(uint32_t Start) {
  Members[Work.push(Start)].Seen = true;
  while (!Work.empty() && !Members[0].Seen)
    forEachEdge(Work.pop(), [&](const Edge &Each) {
      if (!Members[Each.To].Seen)
        Members[Work.push(Each.To)].Seen = true;
    });
  return Members[0].Seen;
}

/// Adds the parts through which an object has an edge, and that edge's target.
void RingFinder::list(const Edge &Closing, Vector<RingLink> &Ring) const {
  size_t Left = Ring.size();
  for (const Edge *Each = &Closing;; Each = &Members[Each->From].Way) {
    Ring.push({Blocks.blockOf(Nodes[Each->To]), Each->Pointer});
    if (isCounted(Each->From))
      break;
  }
  for (size_t Right = Ring.size() - 1; Left < Right; ++Left, --Right) {
    const RingLink Moved = Ring[Left];
    Ring[Left] = Ring[Right];
    Ring[Right] = Moved;
  }
}

bool RingFinder::find(Vector<RingLink> &Ring, Node &First) {
  assignPayloads();
  bool Found = false;
  for (uint32_t I = 0; I < Nodes.size() && !Found; ++I)
    Found = isCounted(I) && searchFrom(I);
  // Otherwise the cycle is merely held by a block that was leaked.
  if (!Found || !leadsToRoot(Path.back().To))
    return false;
  const Edge *Entry = Path.begin();
  while (Entry->To != Path.back().To)
    ++Entry;
  Ring.truncate(0);
  Ring.push({});
  for (++Entry; Entry != Path.end(); ++Entry)
    list(*Entry, Ring);
  Ring[0] = Ring.pop();
  if (!RefLeakObservers.IsCycle(Ring.begin(), Ring.size()))
    return false;
  First = Nodes[Path.back().To];
  return true;
}

bool findRefCycle(Graph &Blocks, const Vector<Node> &Members,
                  Vector<RingLink> &Ring, Node &First) {
  return RefLeakObservers.DescribeRing &&
         RingFinder(Blocks, Members).find(Ring, First);
}

} // namespace deadbyte::leak
