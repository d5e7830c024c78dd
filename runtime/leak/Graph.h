// The live blocks and the pointers between them, while the world is stopped.
// Its nodes are the heap's blocks and those of pools that need frees. A pool's
// block is a hole in the memory around it, and points to the block that it is
// cut from.
#ifndef DEADBYTE_RUNTIME_LEAK_GRAPH_H
#define DEADBYTE_RUNTIME_LEAK_GRAPH_H

#include "runtime/block/LeakObservers.h"
#include "runtime/heap/Span.h"
#include "runtime/leak/Memory.h"
#include "runtime/platform/Containers.h"
#include "runtime/platform/Linux.h"

namespace deadbyte::leak {

/// A mark only ever rises. Visited and Claimed are for sorting lost blocks.
enum class Mark : unsigned char { None, Visited, Claimed, Possible, Reachable };

struct Node {
  Meta *Of;
  uintptr_t Begin;
  size_t Size;

  Range range() const { return {Begin, Begin + Size}; }
  Mark mark() const { return static_cast<Mark>(Of->load().Freed); }
  unsigned flags() const { return Of->load().Flags; }
  Site site() const { return Of->Allocated; }
  uint64_t serial() const {
    return (uint64_t{Of->load().SerialHigh} << SerialLowBits) | Of->SerialLow;
  }
};

/// The holder of the edge from a pool's block to the block around it.
constexpr uintptr_t NoHolder = 0;

class Graph {
public:
  /// Clears all marks. Only blocks from FirstSerial on are judged. Racing says
  /// that some thread still runs.
  Graph(uint64_t FirstSerial, bool Racing, MemoryReader &Reader);
  ~Graph();
  Graph(const Graph &) = delete;
  Graph &operator=(const Graph &) = delete;

  size_t judgedCount() const { return Judged; }
  bool isJudged(Node Each) const {
    return FirstSerial <= 1 || Each.serial() >= FirstSerial;
  }
  /// Blocks that are roots, whether or not anything points to them.
  const Vector<Node> &pinned() const { return Pinned; }
  /// Slots that a thread is filling or freeing.
  const Vector<Range> &busy() const { return Busy; }
  Block blockOf(Node Each) const;

  DEADBYTE_INLINE void setMark(Node Each, Mark New) const {
    Status Now = Each.Of->load();
    Status Marked = Now;
    Marked.Freed = static_cast<uint64_t>(New);
    if (!Racing)
      Each.Of->store(Marked);
    else if (Now.State == LiveSlot)
      Each.Of->exchange(Now, Marked);
  }

  /// All nodes lie in here.
  Range bounds() const { return Bounds; }
  DEADBYTE_INLINE bool mayPointIn(uintptr_t Address) const {
    return Bounds.contains(Address);
  }
  /// The innermost node that Address is in, or just past.
  DEADBYTE_INLINE bool find(uintptr_t Address, uintptr_t Holder, Node &Found) {
    return mayPointIn(Address) &&
           ((!Pools.empty() && findInPools(Address, Holder, Found)) ||
            findInHeap(Address, Found));
  }

  /// Calls Visit(Node) with each.
  template <typename Visitor> void forEachNode(Visitor Visit);
  /// Calls Visit(const Piece &) with a node's own bytes, until it is false.
  template <typename Visitor> void forEachPiece(Node Each, Visitor Visit);
  void forEachPiece(Range Root, FunctionRef<bool(const Piece &)> Visit) {
    forEachPieceAround(Root, firstHoleIn(Root), Visit);
  }
  /// Calls Visit(Node Target, HeapPointer) with each pointer in a piece.
  template <typename Visitor> void forEachEdge(const Piece &In, Visitor Visit);
  /// The same for a whole node.
  template <typename Visitor> void forEachEdge(Node From, Visitor Visit);
  /// The node that a pool's block is cut from, if there is one.
  bool findHost(Node Each, Node &Host);
  /// Whether all of a node can be read as it stands.
  DEADBYTE_INLINE bool isPlain(Node Each) const {
    return Each.Size < PageBytes &&
           (Pools.empty() ||
            (!poolNodeOf(Each) && !(Each.flags() & PoolMemory)));
  }

private:
  struct PoolNode {
    Meta Marks;
    LivePoolBlock Told;
    PoolNode *Host;

    Node node() { return {&Marks, Told.Facts.Address, Told.Facts.Size}; }
  };

  DEADBYTE_INLINE PoolNode *poolNodeOf(Node Each) const {
    const Range All{addressOf(Pools.begin()), addressOf(Pools.end())};
    return All.contains(addressOf(Each.Of))
               ? reinterpret_cast<PoolNode *>(Each.Of)
               : nullptr;
  }
  static DEADBYTE_INLINE Node nodeIn(Slot Where, Status Now) {
    return {&Where.meta(), Where.blockBegin(Now), Where.blockSize(Now)};
  }
  static DEADBYTE_INLINE bool findInHeap(uintptr_t Address, Node &Found) {
    const Slot Where = slotAt(Address);
    if (!Where)
      return false;
    // The block is read next, so let the two cache misses overlap.
    __builtin_prefetch(pointerTo(Address));
    const Status Now = Where.meta().load();
    Found = nodeIn(Where, Now);
    return Now.State == LiveSlot && Address - Found.Begin <= Found.Size;
  }
  bool findInPools(uintptr_t Address, uintptr_t Holder, Node &Found);
  PoolNode *firstHoleIn(Range Whole) const;
  void forEachPieceAround(Range Whole, const PoolNode *Hole,
                          FunctionRef<bool(const Piece &)> Visit);
  void include(Range Part);
  void addSpan(Span &Owner);
  void addPools();

  MemoryReader &Reader;
  const uint64_t FirstSerial;
  const size_t PageBytes = pageSize();
  const bool Racing;
  Range Bounds;
  size_t Judged = 0;
  /// Those with a live block.
  Vector<Span *> Spans;
  /// By address, each before those inside it.
  Vector<PoolNode> Pools;
  Vector<Node> Pinned;
  Vector<Range> Busy;
};

/// Programs keep tags in the bits above these.
#ifdef __x86_64__
constexpr uintptr_t AddressMask = (uintptr_t{1} << 47) - 1;
#else
constexpr uintptr_t AddressMask = (uintptr_t{1} << 48) - 1;
#endif

template <typename Visitor> void Graph::forEachNode(Visitor Visit) {
  for (Span *Owner : Spans)
    for (size_t I = 0; I < Owner->SlotCount; ++I)
      if (const Status Now = Owner->Metas[I].load(); Now.State == LiveSlot)
        Visit(nodeIn({Owner, I}, Now));
  for (PoolNode &Each : Pools)
    if (!Each.Told.Held)
      Visit(Each.node());
}

template <typename Visitor>
DEADBYTE_INLINE void Graph::forEachPiece(Node Each, Visitor Visit) {
  if (isPlain(Each)) {
    Visit(Piece{Each.range()});
    return;
  }
  const PoolNode *Self = poolNodeOf(Each);
  forEachPieceAround(Each.range(), Self ? Self + 1 : firstHoleIn(Each.range()),
                     [&](const Piece &Part) { return Visit(Part); });
}

template <typename Visitor>
DEADBYTE_INLINE void Graph::forEachEdge(const Piece &In, Visitor Visit) {
  const Range Near = Bounds;
  const uintptr_t Shift = In.Shift;
  const uintptr_t End = roundDown(In.End, WordBytes);
  for (uintptr_t At = roundUp(In.Begin, WordBytes); At < End; At += WordBytes) {
    const uintptr_t Value = wordAt(At + Shift);
    Node Target{};
    if (Near.contains(Value & AddressMask) &&
        find(Value & AddressMask, At, Target))
      Visit(Target, HeapPointer{At, Value, false});
  }
}

template <typename Visitor>
DEADBYTE_INLINE void Graph::forEachEdge(Node From, Visitor Visit) {
  forEachPiece(From, [&](const Piece &Part) {
    forEachEdge(Part, Visit);
    return true;
  });
  if (Node Host{}; !Pools.empty() && findHost(From, Host))
    Visit(Host, HeapPointer{NoHolder, Host.Begin, false});
}

} // namespace deadbyte::leak

#endif
