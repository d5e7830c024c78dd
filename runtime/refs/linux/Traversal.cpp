#include "runtime/refs/linux/Traversal.h"
#include "runtime/platform/Containers.h"
#include "runtime/record/Sink.h"
#include "runtime/refs/Reports.h"

namespace deadbyte::refs {

namespace {
struct Visited {
  const RefRule *Rule;
  /// At the first visit, since a collector may lower counts as it goes.
  intptr_t Count;
  intptr_t Times;
};

/// A bit for each count in one stretch of memory.
struct Stretch {
  static constexpr size_t Bytes = 2 * KiB;
  uint64_t Bits[Bytes / 4 / 64];
};
} // namespace

static constinit thread_local bool IsUnderWay = false;
static constinit thread_local Map<Visited> Objects;
/// Most objects have one reference. Their one visit is noted only here, where
/// it costs few cache misses.
static constinit thread_local Map<Stretch> Singles;

static void forget() {
  Objects.release();
  Singles.release();
}

/// Says whether it had been marked before.
static bool markSingle(uintptr_t Key) {
  const size_t Index = Key % Stretch::Bytes / 4;
  uint64_t &Word = Singles[Key / Stretch::Bytes].Bits[Index / 64];
  const uint64_t Before = Word;
  Word |= uint64_t{1} << (Index % 64);
  return Word == Before;
}

void beginTraversal() {
  if (isInterrupting())
    return;
  forget();
  IsUnderWay = true;
}

static bool findLiveBlock(uintptr_t Key, Block &Found) {
  return findBlock(Key, Found) && Found.Live;
}

void noteVisit(const RefRule &Rule, uintptr_t Object) {
  if (!IsUnderWay || !Rule.CountBytes || isInterrupting())
    return;
  const Busy Guard;
  const uintptr_t Key = keyOf(Rule, Object);
  if (Block Owner; !findLiveBlock(Key, Owner))
    return;
  const intptr_t Count = readCount(Rule, Key);
  const bool IsSingle = Count == 1 && Key % 4 == 0;
  if (IsSingle && !markSingle(Key))
    return;
  Visited &Own = Objects[Key];
  if (!Own.Rule)
    Own = {&Rule, Count, IsSingle};
  ++Own.Times;
}

/// The shorter a history, the more it says.
static uintptr_t eventsOf(uintptr_t Key) {
  uintptr_t Events = 0;
  forEachTally(findEntry(Key).history(),
               [&](OriginId, uintptr_t Times) { Events += Times; });
  return Events;
}

static bool isShort(uintptr_t Key, const Visited &Object) {
  Block Owner;
  return Object.Times > Object.Count &&
         !isImmortal(*Object.Rule, Object.Count) && findLiveBlock(Key, Owner) &&
         Object.Times > readCount(*Object.Rule, Key);
}

void endTraversal(const RefRule &Rule, const Caller &From) {
  if (!IsUnderWay || isInterrupting())
    return;
  IsUnderWay = false;
  uintptr_t Key = 0;
  Visited Shown{};
  Objects.forEach([&](uintptr_t Other, const Visited &Each) {
    if (isShort(Other, Each) && isSameScheme(*Each.Rule, Rule) &&
        (!Key || eventsOf(Other) < eventsOf(Key))) {
      Key = Other;
      Shown = Each;
    }
  });
  forget();
  Block Owner;
  if (!Key || !findBlock(Key, Owner))
    return;
  // It may never have been retained or released.
  if (Entry Known = findEntry(Key);
      !Known || Known.IsDead || !(Owner.Flags & CountedBlock))
    noteCreate({*Shown.Rule, objectOf(*Shown.Rule, Key), 0, From});
  if (!isNewFault(Kind::OverRelease, hashOfRetains(findEntry(Key).history())))
    return;
  Headline Line;
  nameObject(Line, Key) << " has a count of " << Shown.Count << ", but "
                        << lineOf(Rule, RefRule::FunctionName) << " finds "
                        << Shown.Times
                        << (Shown.Times == 1 ? " reference" : " references");
  reportTooLow(Kind::OverRelease, Line.text(), Key, &Owner, From,
               {.Drift = -1, .Owners = Shown.Times});
}

} // namespace deadbyte::refs
