#include "runtime/refs/linux/Traversal.h"
#include "runtime/platform/Containers.h"
#include "runtime/record/Sink.h"
#include "runtime/refs/Reports.h"
#include "runtime/refs/linux/Libraries.h"

namespace deadbyte::refs {

namespace {
struct Visited {
  const RefRule *Rule;
  /// At the first visit, since a collector may lower counts as it goes.
  intptr_t Count;
  intptr_t Times;
  bool IsPinned;

  intptr_t owners() const { return Times + IsPinned; }
};

/// A bit for each count in one stretch of memory.
struct Stretch {
  static constexpr size_t Bytes = 2 * KiB;
  uint64_t Bits[Bytes / 4 / 64];
};
} // namespace

static constinit thread_local bool IsUnderWay = false;
/// The rule of the traversal that has ended, while its sweep is to come.
static constinit thread_local const RefRule *Unswept = nullptr;
static constinit thread_local Map<Visited> Objects;
/// Most objects have one reference. Their one visit is noted only here, where
/// it costs few cache misses.
static constinit thread_local Map<Stretch> Singles;

static void forget() {
  Unswept = nullptr;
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
  if ((!IsUnderWay && !Unswept) || !Rule.CountBytes || isInterrupting())
    return;
  const Busy Guard;
  const uintptr_t Key = keyOf(Rule, Object);
  if (Block Owner; !findLiveBlock(Key, Owner))
    return;
  const intptr_t Count = readCount(Rule, Key);
  const bool IsPinned = isPinned(Rule, Object);
  const bool IsSingle = Count == 1 && Key % 4 == 0 && !IsPinned;
  if (IsSingle && !markSingle(Key))
    return;
  Visited &Own = Objects[Key];
  if (!Own.Rule)
    Own = {&Rule, Count, IsSingle, IsPinned};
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
  return Object.owners() > Object.Count &&
         !isImmortal(*Object.Rule, Object.Count) && findLiveBlock(Key, Owner) &&
         Object.owners() > readCount(*Object.Rule, Key);
}

/// The key of the object to be reported, or 0.
static uintptr_t mostTelling(const RefRule &Rule,
                             bool (*IsWrong)(uintptr_t, const Visited &),
                             Visited &Shown) {
  uintptr_t Key = 0;
  Objects.forEach([&](uintptr_t Other, const Visited &Each) {
    if (IsWrong(Other, Each) && isSameScheme(*Each.Rule, Rule) &&
        (!Key || eventsOf(Other) < eventsOf(Key))) {
      Key = Other;
      Shown = Each;
    }
  });
  return Key;
}

void endTraversal(const RefRule &Rule, const Caller &From) {
  if (!IsUnderWay || isInterrupting())
    return;
  IsUnderWay = false;
  Visited Shown{};
  const uintptr_t Key = mostTelling(Rule, isShort, Shown);
  if (Rule.has(RefRule::HasSweep) && Settings.DetectLeaks)
    Unswept = &Rule;
  else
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
                        << (Shown.Times == 1 ? " reference" : " references")
                        << (Shown.IsPinned ? " besides its pin" : "");
  reportTooLow(Kind::OverRelease, Line.text(), Key, &Owner, From,
               {.Drift = -1, .Owners = Shown.owners()});
}

/// References that an ignored function took are not judged.
static intptr_t judgedCount(const RefRule &Rule, uintptr_t Key) {
  return min(readCount(Rule, Key), netChange(findEntry(Key).history()));
}

static bool isInExcess(uintptr_t Key, const Visited &Object) {
  Block Owner;
  if (Object.Count <= Object.Times || !findLiveBlock(Key, Owner) ||
      (Owner.Flags & (CountedBlock | IgnoredBlock)) != CountedBlock)
    return false;
  const intptr_t Count = readCount(*Object.Rule, Key);
  // Its count may have been 1 at one of its visits.
  const intptr_t Times = Object.Times + (Key % 4 == 0 && markSingle(Key));
  return Count > Times && !isImmortal(*Object.Rule, Count) &&
         !findEntry(Key).IsDead && judgedCount(*Object.Rule, Key) > Times;
}

void endSweep(const RefRule &Rule) {
  if (!Unswept || !isSameScheme(*Unswept, Rule) || isInterrupting())
    return;
  Visited Shown{};
  const uintptr_t Key = mostTelling(Rule, isInExcess, Shown);
  forget();
  Block Owner;
  if (!Key || !findBlock(Key, Owner))
    return;
  // No later collection or audit is to report it again.
  flagBlock(Owner, IgnoredBlock);
  if (!isNewFault(Kind::Leak, hashOfRetains(findEntry(Key).history())))
    return;
  Headline Line;
  nameObject(Line, Key) << " has " << judgedCount(*Shown.Rule, Key)
                        << " references, but its collector finds only "
                        << Shown.Times;
  Record Finding(Kind::Leak, Line.text());
  addObject(Finding, Key, &Owner, {.Drift = 1, .Owners = Shown.Times});
  Finding.send();
}

} // namespace deadbyte::refs
