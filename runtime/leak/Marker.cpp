#include "runtime/leak/Marker.h"

#include <dlfcn.h>

namespace deadbyte::leak {

Marker::Marker(Graph &Blocks, Mark Enough)
    : Blocks(Blocks), Enough(Enough), InDoubt(Blocks.judgedCount()),
      Unmarked(InDoubt) {}

Marker::~Marker() {
  for (WorkList &Each : Lists) {
    Each.Plain.release();
    Each.Other.release();
  }
}

static bool holdsModuleAddress(uintptr_t Holder) {
  dl_find_object Found;
  return _dl_find_object(pointerTo(wordAt(Holder)), &Found) == 0;
}

/// Whether an interior pointer is one that C++ makes: to a base class, or to an
/// array behind its count.
static DEADBYTE_COLD bool isOrdinaryInterior(Node Target, uintptr_t Value,
                                             bool CanRead) {
  const size_t Offset = Value - Target.Begin;
  const Status Now = Target.Of->load();
  const auto From = static_cast<Family>(Now.From);
  if (Offset > Target.Size || From == Family::Pool)
    return false;
  // A base without virtual functions cannot be told from a member.
  if ((From == Family::New && Offset < Target.Size) || (Now.Flags & PoolMemory))
    return true;
  if (Offset % WordBytes ||
      !(CanRead || (isReadable(Target.Begin) && isReadable(Value - WordBytes) &&
                    isReadable(Value))))
    return false;
  const size_t Rest = Target.Size - Offset;
  const size_t Count = wordAt(Value - WordBytes);
  if (isPowerOfTwo(Offset) &&
      (From == Family::NewArray || Offset == WordBytes) &&
      (Count ? Rest && Rest % Count == 0 : !Rest))
    return true;
  // A program's own operator new takes its objects from malloc.
  return Rest >= WordBytes && holdsModuleAddress(Target.Begin) &&
         holdsModuleAddress(Value);
}

void Marker::raise(Node Each, Mark New) {
  const Mark Old = Each.mark();
  if (Old >= New)
    return;
  Blocks.setMark(Each, New);
  if (Blocks.isJudged(Each)) {
    InDoubt -= Old < Enough && New >= Enough;
    Unmarked -= Old == Mark::None;
  }
  if (!Blocks.isPlain(Each))
    listOf(New).Other.push(Each);
  else if (Each.Size >= WordBytes)
    listOf(New).Plain.push(Each);
}

void Marker::follow(Node Target, uintptr_t Value, Mark Most) {
  if (Target.mark() >= Most)
    return;
  const bool IsStrong =
      Value == Target.Begin ||
      (Most == Mark::Reachable &&
       isOrdinaryInterior(Target, Value, Blocks.isPlain(Target)));
  raise(Target, IsStrong ? Most : Mark::Possible);
}

void Marker::drainPlain(Mark Level) {
  Vector<Node> &Work = listOf(Level).Plain;
  while (!Work.empty() && InDoubt) {
    const Node Each = Work.pop();
    if (Level == Mark::Reachable || Each.mark() == Level)
      Blocks.forEachEdge(Piece{Each.range()}, [&](Node Target, HeapPointer By) {
        follow(Target, By.Value, Level);
      });
  }
}

void Marker::drain(Mark Level) {
  Vector<Node> &Work = listOf(Level).Other;
  for (drainPlain(Level); !Work.empty() && InDoubt; drainPlain(Level)) {
    const Node Each = Work.pop();
    if (Each.mark() != Level)
      continue;
    if (Node Host{}; Blocks.findHost(Each, Host))
      raise(Host, Level);
    // Draining after each page keeps the list short and its blocks cached.
    Blocks.forEachPiece(Each, [&](const Piece &Part) {
      Blocks.forEachEdge(Part, [&](Node Target, HeapPointer By) {
        follow(Target, By.Value, Level);
      });
      drainPlain(Level);
      return InDoubt != 0;
    });
  }
}

void Marker::addRoot(const Root &From) {
  if (!InDoubt)
    return;
  Blocks.forEachPiece(From, [&](const Piece &Part) {
    Blocks.forEachEdge(Part, [&](Node Target, HeapPointer By) {
      follow(Target, From.Kind == RootKind::Anchor ? Target.Begin : By.Value,
             Mark::Reachable);
    });
    drainPlain(Mark::Reachable);
    return InDoubt != 0;
  });
  drain(Mark::Reachable);
}

void Marker::pin(Node Each, Mark New) {
  raise(Each, New);
  drain(New);
}

void Marker::followInteriorPointers() { drain(Mark::Possible); }

void Marker::scanUnaligned(const Piece &In) {
  // A pointer may straddle two pages.
  const bool Continues =
      In.Begin == LastUnaligned.End && !In.Shift && !LastUnaligned.Shift;
  const Range Whole{
      In.Begin - (Continues ? min(LastUnaligned.size(), WordBytes - 1) : 0),
      In.End};
  LastUnaligned = In;
  if (Whole.size() < WordBytes)
    return;
  // Look first for the highest byte of an address, which varies little.
  using Bytes = unsigned char __attribute__((vector_size(WordBytes)));
  constexpr unsigned Top = 5;
  const auto Lowest = static_cast<uint8_t>(Blocks.bounds().Begin >> (8 * Top));
  const auto Spread =
      static_cast<uint8_t>((Blocks.bounds().End >> (8 * Top)) - Lowest);
  constexpr uint64_t Unaligned =
      0x0101010101010101 - (uint64_t{1} << (8 * Top));
  for (uintptr_t Word = roundDown(Whole.Begin + Top, WordBytes); Word < In.End;
       Word += WordBytes) {
    const auto Each = __builtin_bit_cast(Bytes, wordAt(Word + In.Shift));
    for (uint64_t Hits =
             __builtin_bit_cast(uint64_t, Each - Lowest <= Spread) & Unaligned;
         Hits; Hits &= Hits - 1) {
      const uintptr_t At = Word + (__builtin_ctzll(Hits) / 8) - Top;
      if (At < Whole.Begin || At + WordBytes > Whole.End)
        continue;
      const uintptr_t Value = wordAt(At + In.Shift);
      if (Node Target{};
          Blocks.find(Value, At, Target) && Value == Target.Begin)
        raise(Target, Mark::Possible);
    }
  }
}

void Marker::followUnalignedPointers(const Vector<Root> &From) {
  auto Scan = [&](const Piece &Part) {
    scanUnaligned(Part);
    return anyUnmarked();
  };
  for (const Root &Each : From)
    if (anyUnmarked())
      Blocks.forEachPiece(Each, Scan);
  if (anyUnmarked())
    Blocks.forEachNode([&](Node Each) {
      if (Each.mark() != Mark::None)
        Blocks.forEachPiece(Each, Scan);
    });
  // What that found may hold more of the same.
  WorkList &Work = listOf(Mark::Possible);
  while (anyUnmarked() && !(Work.Plain.empty() && Work.Other.empty())) {
    const Node Each = (Work.Plain.empty() ? Work.Other : Work.Plain).pop();
    Blocks.forEachPiece(Each, Scan);
    Blocks.forEachEdge(
        Each, [&](Node Target, HeapPointer) { raise(Target, Mark::Possible); });
  }
}

} // namespace deadbyte::leak
