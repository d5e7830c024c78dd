#include "runtime/leak/Lost.h"
#include "runtime/base/Sort.h"
#include "runtime/leak/Rings.h"

namespace deadbyte::leak {

/// Gives the mark New to all that Root leads to and has a lower one, and lists
/// them, Root first. Says whether any of the others points back to Root.
static bool spread(Graph &Blocks, Node Root, Mark New, Vector<Node> &Members) {
  bool Returns = false;
  Members.truncate(0);
  Blocks.setMark(Members.push(Root), New);
  for (size_t I = 0; I < Members.size(); ++I)
    Blocks.forEachEdge(Members[I], [&](Node Target, HeapPointer) {
      Returns |= I && Target.Of == Root.Of;
      if (Target.mark() < New && Blocks.isJudged(Target))
        Blocks.setMark(Members.push(Target), New);
    });
  return Returns;
}

/// The oldest block of a ring is most often the one that owned the rest, and a
/// counted one has a history. That choice is not worth a long sort.
static void putBestRootsFirst(Vector<Node> &Lost) {
  constexpr size_t MostSorted = 256 * KiB;
  if (Lost.size() <= MostSorted)
    sort(Lost.begin(), Lost.end(), [](Node A, Node B) {
      const bool IsCounted = A.flags() & CountedBlock;
      return IsCounted != ((B.flags() & CountedBlock) != 0)
                 ? IsCounted
                 : A.serial() < B.serial();
    });
}

static void tallyRoot(Graph &Blocks, const Vector<Node> &Members, Node Root,
                      Verdict Is, const Vector<RingLink> &Ring, bool Returns,
                      Tally &Into) {
  Group &Holder = Into.add(Is, Root.site(), Root.serial(), Root.Size,
                           [&] { return Blocks.blockOf(Root); });
  Holder.HoldsItself |= Returns;
  if (Is == Verdict::RefCycle && Holder.Oldest.Address == Root.Begin)
    Into.setRing(Holder, Ring);
  for (Node Each : Members)
    if (Each.Of != Root.Of)
      Into.addHeld(Holder, Each.site(), Each.Size);
}

void tallyLost(Graph &Blocks, Tally &Into, FunctionRef<bool(Node)> Judge) {
  Vector<Node> Lost;
  Vector<Node> Members;
  Vector<RingLink> Ring;
  Blocks.forEachNode([&](Node Each) {
    if (Each.mark() == Mark::None && Blocks.isJudged(Each))
      Lost.push(Each);
  });
  putBestRootsFirst(Lost);

  // No block that starts a search here can be reached from an earlier one. So,
  // taken in reverse, each that is still unclaimed is a root.
  size_t Starts = 0;
  for (Node Each : Lost) {
    if (Each.mark() != Mark::None)
      continue;
    Lost[Starts++] = Each;
    spread(Blocks, Each, Mark::Visited, Members);
  }
  while (Starts) {
    Node Root = Lost[--Starts];
    if (Root.mark() != Mark::Visited)
      continue;
    const bool Returns = spread(Blocks, Root, Mark::Claimed, Members);
    const bool IsCounted = Root.flags() & CountedBlock;
    Verdict Is = IsCounted ? Verdict::LostCounted : Verdict::Lost;
    if (!Judge(Root))
      Is = Verdict::PossiblyLost;
    else if ((Returns || IsCounted) &&
             findRefCycle(Blocks, Members, Ring, Root))
      Is = Verdict::RefCycle;
    tallyRoot(Blocks, Members, Root, Is, Ring, Returns, Into);
  }
  Lost.release();
  Members.release();
  Ring.release();
}

} // namespace deadbyte::leak
