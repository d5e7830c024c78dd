#include "runtime/leak/Graph.h"
#include "runtime/base/Sort.h"
#include "runtime/heap/Heap.h"

namespace deadbyte::leak {

void Graph::include(Range Part) {
  // A pointer may be just past its block.
  Bounds = {Bounds.empty() ? Part.Begin : min(Bounds.Begin, Part.Begin),
            max(Bounds.End, Part.End + 1)};
}

void Graph::addSpan(Span &Owner) {
  bool AnyLive = false;
  for (size_t I = 0; I < Owner.SlotCount; ++I) {
    const Slot Where{&Owner, I};
    const Status Now = Where.meta().load();
    if (Now.State == BusySlot && !Owner.IsLarge)
      Busy.push({Where.begin(), Where.end()});
    if (Now.State != LiveSlot)
      continue;
    AnyLive = true;
    const Node Each = nodeIn(Where, Now);
    Judged += isJudged(Each);
    if (Now.Freed)
      setMark(Each, Mark::None);
    // The pool that a slot was served for answers for it.
    if ((Now.Flags & IgnoredBlock) ||
        static_cast<Family>(Now.From) == Family::Pool)
      Pinned.push(Each);
  }
  if (!AnyLive)
    return;
  Spans.push(&Owner);
  include({Owner.First, Owner.First + Owner.Extent});
}

static Meta marksFor(const Block &Facts) {
  Meta Marks{0, Facts.Allocated, Facts.Serial};
  Status Now{};
  Now.State = LiveSlot;
  Now.From = static_cast<uint64_t>(Family::Pool);
  Now.Flags = Facts.Flags;
  Now.SerialHigh = Facts.Serial >> SerialLowBits;
  Marks.store(Now);
  return Marks;
}

void Graph::addPools() {
  PoolLeakObservers.ForEachLive([&](const LivePoolBlock &Each) {
    if (Each.NeedsFree || Each.Held)
      Pools.push({marksFor(Each.Facts), Each, nullptr});
  });
  sort(Pools.begin(), Pools.end(), [](const PoolNode &A, const PoolNode &B) {
    const Block &X = A.Told.Facts;
    const Block &Y = B.Told.Facts;
    if (X.Address != Y.Address)
      return X.Address < Y.Address;
    return X.Size != Y.Size ? X.Size > Y.Size : X.Serial < Y.Serial;
  });
  PoolNode *Open = nullptr;
  for (PoolNode &Each : Pools) {
    const Node Self = Each.node();
    while (Open && !Open->Told.Facts.contains(Self.Begin))
      Open = Open->Host;
    Each.Host = Open;
    Open = &Each;
    include(Self.range());
    Judged += !Each.Told.Held && isJudged(Self);
    if (!Each.Told.Held && (Self.flags() & IgnoredBlock))
      Pinned.push(Self);
    // The program has freed a held block. And where a block is most of its
    // host, the two are one allocation, which is reported by the inner name.
    Node Host{};
    if (findHost(Self, Host) && (Each.Told.Held || 2 * Self.Size > Host.Size))
      Pinned.push(Host);
  }
}

Graph::Graph(uint64_t FirstSerial, bool Racing, MemoryReader &Reader)
    : Reader(Reader), FirstSerial(FirstSerial), Racing(Racing) {
  forEachSpan([&](Span &Each) { addSpan(Each); });
  if (loadAcquire(PoolLeakObservers.ForEachLive))
    addPools();
}

Graph::~Graph() {
  Spans.release();
  Pools.release();
  Pinned.release();
  Busy.release();
}

Block Graph::blockOf(Node Each) const {
  if (const PoolNode *Inner = poolNodeOf(Each))
    return Inner->Told.Facts;
  const Slot Where = slotAt(Each.Begin);
  return Where.block(Where.meta().load());
}

bool Graph::findHost(Node Each, Node &Host) {
  const PoolNode *Inner = poolNodeOf(Each);
  if (!Inner)
    return false;
  PoolNode *Outer = Inner->Host;
  while (Outer && Outer->Told.Held)
    Outer = Outer->Host;
  if (!Outer)
    return findInHeap(Each.Begin, Host);
  Host = Outer->node();
  return true;
}

bool Graph::findInPools(uintptr_t Address, uintptr_t Holder, Node &Found) {
  PoolNode *Each = firstHoleIn({Address + 1, 0});
  for (Each = Each == Pools.begin() ? nullptr : Each - 1; Each;
       Each = Each->Host) {
    const LivePoolBlock &Told = Each->Told;
    if (Told.Held ||
        (!Told.Facts.contains(Address) && Told.Facts.Address != Address))
      continue;
    if (size_t Word = (Holder - Told.Pool) / sizeof(uintptr_t);
        Word < 32 && ((Told.PoolsPointers >> Word) & 1) &&
        Address == Told.Facts.Address)
      continue;
    Found = Each->node();
    return true;
  }
  return false;
}

Graph::PoolNode *Graph::firstHoleIn(Range Whole) const {
  return partitionPoint(Pools.begin(), Pools.end(), [&](const PoolNode &Each) {
    return Each.Told.Facts.Address < Whole.Begin;
  });
}

void Graph::forEachPieceAround(Range Whole, const PoolNode *Hole,
                               FunctionRef<bool(const Piece &)> Visit) {
  bool Wanted = true;
  auto VisitUpTo = [&](uintptr_t End) {
    Reader.forEachPiece({Whole.Begin, End}, [&](const Piece &Part) {
      return Wanted = Visit(Part);
    });
  };
  for (; Wanted && Hole != Pools.end() && Hole->Told.Facts.Address < Whole.End;
       ++Hole) {
    VisitUpTo(Hole->Told.Facts.Address);
    Whole.Begin = max(Whole.Begin, Hole->Told.Facts.end());
  }
  if (Wanted)
    VisitUpTo(Whole.End);
}

} // namespace deadbyte::leak
