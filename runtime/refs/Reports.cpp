#include "runtime/refs/Reports.h"
#include "runtime/block/Faults.h"
#include "runtime/record/Sink.h"
#include "runtime/refs/System.h"
#include "runtime/refs/linux/Parts.h"
#include "runtime/stack/Depot.h"

namespace deadbyte::refs {

DEADBYTE_INLINE_IF_BARE void addObject(Record &Into, uintptr_t Key,
                                       const Block *Owner,
                                       const Judgement &Known) {
  Entry Found = findEntry(Key);
  const RefRule *Rule = ruleOf(Found.history());
  Into.address(Rule ? objectOf(*Rule, Key) : Key);
  // The block may hold other counted objects too.
  if (Owner)
    addBareBlock(Into, *Owner);
  if (Owner && !Owner->Live && !(Owner->Flags & CountedBlock)) {
    if (IsHosted)
      addUnseen(Into, *Owner, Known.Refused);
  } else if (Found) {
    addRefs(Into, Key, Known);
  }
}

void describeBlock(Record &Into, const Block &Subject) {
  if (!(Subject.Flags & CountedBlock)) {
    if (IsHosted && !Subject.Live) {
      addUnseen(Into, Subject);
      addWholeOf(Into, Subject);
    }
  } else if (uintptr_t Key = keyInBlock(Subject)) {
    addRefs(Into, Key, {});
  }
}

Output &nameObject(Output &Out, uintptr_t Key) {
  const Origin &Birth = birthOf(findEntry(Key).history());
  Out << "a counted object";
  if (!Birth.Rule)
    return Out;
  Out << " (" << lineOf(*Birth.Rule, RefRule::SchemeName);
  if (Birth.Labelled && Birth.Rule->Type != RefRule::TypeMangled)
    Out << ' ' << labelAt(Birth.Labelled).Name;
  return Out << ')';
}

/// A hook inside a retain function has one address for all its callers.
static OriginId lockedOriginOf(const Event &Made) {
  Busy Guard;
  return originOfEvent(Made);
}

void reportTooLow(Kind Which, Text Line, uintptr_t Key, const Block *Owner,
                  const Caller &From, const Judgement &Known) {
  reportFinding(Which, Line, [&](Record &Finding) {
    addObject(Finding.caller(From), Key, Owner, Known);
  });
}

/// Refused is the origin of Made.
static void reportRefused(Kind Which, const Output &Line, const Event &Made,
                          const Block *Owner, OriginId Refused) {
  Judgement Known{.Drift = -1, .Refused = Refused};
#ifdef __linux__
  Known.Holder = Made.Holder;
#endif
  reportTooLow(Which, Line.text(), Made.key(), Owner, Made.From, Known);
}

void reportAfterFree(const Event &Made, const Block *Owner) {
  bool Takes = Made.Change > 0;
  Kind Which = Takes ? Kind::RetainAfterFree : Kind::ReleaseAfterFree;
  OriginId Refused = lockedOriginOf(Made);
  if (!isNewFault(Which, Refused))
    return;
  Headline Line;
  Line.format("%s of a freed object (%s)", Takes ? "retain" : "release",
              lineOf(Made.Rule, RefRule::SchemeName));
  if (Owner)
    Line.format(" in a %u-byte block", Owner->Size);
  reportRefused(Which, Line, Made, Owner, Refused);
}

void reportOverRelease(const Event &Made, Text What, const Block *Owner) {
  if (!isNewFault(Kind::OverRelease, Made.key()))
    return;
  const OriginId Refused = lockedOriginOf(Made);
  Headline Line;
  Line.format("release of %s", What);
  reportRefused(Kind::OverRelease, Line, Made, Owner, Refused);
}

#ifdef __linux__
void reportBorrowedReturn(const Event &Returned) {
  if (!isNewFault(Kind::OverRelease, Returned.From.ReturnAddress))
    return;
  Headline Line;
  Line << "a function that must return a new reference has only borrowed ";
  nameObject(Line, Returned.key());
  Block Owner;
  bool InBlock = findBlock(Returned.key(), Owner);
  reportTooLow(Kind::OverRelease, Line.text(), Returned.key(),
               InBlock ? &Owner : nullptr, Returned.From,
               {.Drift = -1, .Culprit = lockedOriginOf(Returned)});
}
#endif

/// The key of the object that starts at Address, or 0.
static uintptr_t keyOfObject(uintptr_t Address) {
  constexpr size_t Reach = 4 * KiB;
  uintptr_t Result = 0;
  forEachEntry(Address - min<uintptr_t>(Address, Reach), Address + Reach,
               [&](uintptr_t Key, Entry Found) {
                 const RefRule *Rule = ruleOf(Found.history());
                 if (!Result && Rule && objectOf(*Rule, Key) == Address)
                   Result = Key;
               });
  return Result;
}

bool reportFreeOfStatic(uintptr_t Address, const Caller &From) {
  uintptr_t Key = keyOfObject(Address);
  if (!Key || !findEntry(Key).IsDrained)
    return false;
  if (isNewFault(Kind::OverRelease, Key))
    reportTooLow(Kind::OverRelease,
                 "release of the last reference to an object that is not in "
                 "the heap",
                 Key, nullptr, From);
  return true;
}

uint64_t hashOfRetains(History Of) {
  // Neither depends on the order of the lines, or on how often one comes up.
  uint64_t Lines = 0;
  uint64_t Highest = 0;
  forEachTally(Of, [&](OriginId From, uintptr_t) {
    if (Origins[From].Change <= 0)
      return;
    uint64_t Hash = 0;
    Frames Stack = Origins[From].frames();
    for (unsigned I = 0; I < min(Stack.Size, 2U); ++I)
      Hash = mixHash(Hash, Stack.Data[I].Offset);
    for (unsigned Shift = 46; Shift < 64; Shift += 6)
      Lines |= uint64_t{1} << ((Hash >> Shift) % 64);
    Highest = max(Highest, Hash);
  });
  return mixHash(Lines, Highest) | 1;
}

void reportCountedAtTeardown(uintptr_t Key, intptr_t Count,
                             const Block *Owner) {
  uintptr_t Alike = Owner ? Owner->Allocated : Key;
  // One place may allocate all of an interpreter's objects, those that were
  // retained too often and those that they merely hold.
  if (IsHosted)
    Alike = mixHash(Alike, hashOfRetains(findEntry(Key).history()));
  if (!Settings.DetectLeaks || (Owner && (Owner->Flags & IgnoredBlock)) ||
      !isNewFault(Kind::Leak, Alike))
    return;
  Headline Line;
  nameObject(Line, Key) << " still has " << Count
                        << (Count == 1 ? " reference" : " references")
                        << " when "
                        << lineOf(*Local.Teardown, RefRule::FunctionName)
                        << " frees it";
  Record Finding(Kind::Leak, Line.text());
  addObject(Finding, Key, Owner, {.Drift = 1});
  Finding.send();
}

void printHistory(uintptr_t Address) {
  Block Owner;
  bool InBlock = findBlock(Address, Owner);
  uintptr_t Key = 0;
  if (!InBlock || (Owner.Flags & CountedBlock))
    Key = keyOfObject(Address);
  if (!Key && InBlock && (Owner.Flags & CountedBlock))
    Key = keyInBlock(Owner);
  Headline Line;
  Line << Hex{Address} << " is ";
  if (Key)
    nameObject(Line, Key);
  else
    Line << "not an object that has been retained or released";
  Record Note(Line.text());
  if (Key)
    addObject(Note, Key, InBlock ? &Owner : nullptr);
  Note.send();
}

} // namespace deadbyte::refs
