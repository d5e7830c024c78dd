#include "runtime/leak/Tally.h"
#include "runtime/base/Sort.h"
#include "runtime/block/Faults.h"

namespace deadbyte::leak {

Output &operator<<(Output &Out, Amount Total) {
  return Out << ByteCount{Total.Bytes} << " in " << Total.Blocks
             << (Total.Blocks == 1 ? " block" : " blocks");
}

Tally::~Tally() {
  Groups.release();
  Holdings.release();
  Rings.release();
  GroupPlaces.release();
  HoldingPlaces.release();
}

static uint64_t keyOf(uint32_t Number, Site Where) {
  return (uint64_t{Number + 1} << 32) | withoutThread(Where);
}

Group &Tally::add(Verdict Is, Site Where, uint64_t Serial, size_t Size,
                  FunctionRef<Block()> Describe) {
  uint32_t &Place = GroupPlaces[keyOf(static_cast<uint32_t>(Is), Where)];
  if (!Place) {
    Group &Added = Groups.push({});
    Added.Is = Is;
    Added.Number = Groups.size() - 1;
    Place = Groups.size();
  }
  Group &Found = Groups[Place - 1];
  if (!Found.Own.Blocks || Serial < Found.Oldest.Serial)
    Found.Oldest = Describe();
  Found.Own.add({1, Size});
  return Found;
}

void Tally::addHeld(Group &Holder, Site Where, size_t Size) {
  uint32_t &Place = HoldingPlaces[keyOf(Holder.Number, Where)];
  if (!Place) {
    Holdings.push({Holder.Number, Where, {}});
    Place = Holdings.size();
  }
  Holdings[Place - 1].Total.add({1, Size});
  Holder.Held.add({1, Size});
}

void Tally::setRing(Group &Cycle, const Vector<RingLink> &Links) {
  Cycle.RingBegin = Rings.size();
  Cycle.RingCount = Links.size();
  for (const RingLink &Each : Links)
    Rings.push(Each);
}

const Vector<Group> &Tally::finish() {
  sort(Groups.begin(), Groups.end(), [](const Group &A, const Group &B) {
    if (A.isDefinite() != B.isDefinite())
      return A.isDefinite();
    const uint64_t First = A.Own.Bytes + A.Held.Bytes;
    const uint64_t Second = B.Own.Bytes + B.Held.Bytes;
    return First != Second ? First > Second : A.Oldest.Serial < B.Oldest.Serial;
  });
  sort(Holdings.begin(), Holdings.end(),
       [](const Holding &A, const Holding &B) {
         if (A.Holder != B.Holder)
           return A.Holder < B.Holder;
         return A.Total.Bytes != B.Total.Bytes ? A.Total.Bytes > B.Total.Bytes
                                               : A.Where < B.Where;
       });
  return Groups;
}

void Tally::addHoldings(Record &Into, const Group &Holder) const {
  constexpr ptrdiff_t MostShown = 10;
  const Holding *First = partitionPoint(
      Holdings.begin(), Holdings.end(),
      [&](const Holding &Each) { return Each.Holder < Holder.Number; });
  Into.add("holds[");
  auto Rest = Holder.Held;
  for (const Holding *Each = First;
       Each != Holdings.end() && Each->Holder == Holder.Number &&
       Each - First < MostShown;
       ++Each) {
    Into.add("{blocks#bytes#stack@}", Each->Total.Blocks, Each->Total.Bytes,
             framesOf(Each->Where));
    Rest.Blocks -= Each->Total.Blocks;
    Rest.Bytes -= Each->Total.Bytes;
  }
  // A census adds these up.
  if (Rest.Blocks)
    Into.add("{blocks#bytes#}", Rest.Blocks, Rest.Bytes);
  Into.add("]");
}

static void describe(Output &Line, const Group &Each) {
  Line << Each.Own;
  if (Each.Oldest.InPool)
    Line << " of " << Each.Oldest.Heap;
  if (Each.Is == Verdict::Live)
    Line << " still live";
  else if (Each.Is == Verdict::PossiblyLost)
    Line << " possibly lost";
  else if (Each.Is == Verdict::RefCycle)
    Line << " kept alive only by a cycle of references";
  else
    Line << " definitely lost" << (Each.HoldsItself ? " in a ring" : "");
  if (Each.Held.Blocks)
    Line << ", and " << Each.Held << " lost through "
         << (Each.Own.Blocks == 1 ? "it" : "them");
}

void Tally::send(const Group &Each, const char *When, bool IsFinding) const {
  Headline Line;
  describe(Line, Each);
  const bool IsCycle = Each.Is == Verdict::RefCycle;
  Record Out = IsFinding
                   ? Record(IsCycle ? Kind::RefCycle : Kind::Leak, Line.text())
                   : Record(Line.text());
  Block Subject = Each.Oldest;
  // The history of a ring is that of all its members.
  if (IsCycle)
    Subject.Flags &= ~CountedBlock;
  addBlock(Out.add("found$", When), Subject);
  if (IsCycle)
    RefLeakObservers.DescribeRing(Out, &Rings[Each.RingBegin], Each.RingCount);
  if (Each.Is != Verdict::Live) {
    Out.add("leak{class$blocks#bytes#",
            Each.isDefinite() ? "definite" : "possible", Each.Own.Blocks,
            Each.Own.Bytes);
    addHoldings(Out, Each);
    Out.add("}");
  }
  Out.send();
}

} // namespace deadbyte::leak
