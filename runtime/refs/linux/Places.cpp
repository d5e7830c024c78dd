#include "runtime/refs/linux/Places.h"
#include "runtime/platform/Containers.h"
#include "runtime/stack/Depot.h"

namespace deadbyte::refs {

namespace {

struct Sample {
  Place Kept;
  OriginId From;
  LabelId Type;
};

/// The release origins that begin with the same frames.
struct Emptier {
  /// The one whose place is most like that asked about.
  const Sample *Closest;
  unsigned Likeness;
  uint64_t Times;
  bool OffsetVaries;
  bool HasSameType;

  bool isBehind(const Emptier &Other) const {
    return Likeness != Other.Likeness ? Likeness < Other.Likeness
                                      : Times < Other.Times;
  }
};

} // namespace

/// In the order of their origins.
static constinit Table<Sample, OriginBits> Samples;

static Frames innermost(Frames All, unsigned Most) {
  return {All.Data, min(All.Size, Most)};
}

unsigned sharedFrames(Site A, Site B) {
  const Frames Ours = innermost(framesOf(A), TellingFrames);
  const Frames Theirs = framesOf(B);
  unsigned Shared = 0;
  while (Shared < min(Ours.Size, Theirs.Size) &&
         Ours.Data[Shared].Offset == Theirs.Data[Shared].Offset)
    ++Shared;
  return Shared;
}

/// An origin that has dropped out of the cache is interned again.
static bool isNew(OriginId From) {
  const uint32_t Last = Samples.end() - 1;
  return !Last || Samples[Last].From < From;
}

void samplePlace(OriginId From, const Event &Made) {
  if (!Made.Holder || Made.Rule.Library == RefLibrary::SharedPtr ||
      !isNew(From))
    return;
  Sample New{{}, From, birthOf(findEntry(Made.key()).history()).Labelled};
  if (Block Around; findBlock(Made.Holder, Around))
    New.Kept = {Around.Allocated, Around.Size, Made.Holder - Around.Address};
  Locked Hold(TablesLock);
  if (isNew(From))
    Samples.add(New);
}

void addPlaceOf(Record &Into, OriginId From) {
  for (uint32_t I = 1; I < Samples.end(); ++I) {
    const Sample &Each = Samples[I];
    if (Each.From == From || Origins[Each.From].Coarser[0] == From) {
      Into.add("kept@",
               innermost(framesOf(Each.Kept.Allocated), TellingFrames));
      return;
    }
  }
}

/// Enough for a release function, a wrapper and the responsible line.
static Frames headOf(const Sample &Of) {
  return innermost(Origins[Of.From].frames(), 3);
}

static Map<Emptier> emptiersOf(const Place &Kept, LabelId Type) {
  Map<Emptier> ByHead;
  for (uint32_t I = 1; I < Samples.end(); ++I) {
    const Sample &Each = Samples[I];
    const Origin &By = Origins[Each.From];
    unsigned Shared =
        By.Change < 0 ? sharedFrames(Each.Kept.Allocated, Kept.Allocated) : 0;
    if (!Shared)
      continue;
    uint64_t Hash = 0;
    for (Frame Call : headOf(Each))
      Hash = mixHash(Hash, Call.Offset);
    Emptier &Known = ByHead[Hash | 1];
    Known.Times += 1 + By.Clean;
    Known.HasSameType |= Each.Type == Type;
    Known.OffsetVaries |=
        Known.Closest && Known.Closest->Kept.Offset != Each.Kept.Offset;
    unsigned Likeness = (2 * Shared) + (Each.Kept.Offset == Kept.Offset);
    if (Likeness > Known.Likeness) {
      Known.Closest = &Each;
      Known.Likeness = Likeness;
    }
  }
  return ByHead;
}

void addEmptiers(Record &Into, const Place &Kept, LabelId Type) {
  constexpr unsigned MostEmptiers = 24;
  Map<Emptier> All = emptiersOf(Kept, Type);
  Into.add("emptied_by[");
  for (size_t Sent = 0; Sent < min<size_t>(All.size(), MostEmptiers); ++Sent) {
    Emptier None{};
    Emptier *Best = &None;
    All.forEach([&](uintptr_t, Emptier &Each) {
      if (Best->isBehind(Each))
        Best = &Each;
    });
    const Place &Seen = Best->Closest->Kept;
    Into.add("{op$each-stack@", "release", -1, headOf(*Best->Closest))
        .add("kept@", innermost(framesOf(Seen.Allocated), TellingFrames))
        .add("function$",
             lineOf(*Origins[Best->Closest->From].Rule, RefRule::FunctionName))
        .add("size#offset#times#", Seen.Size, Seen.Offset, Best->Times)
        .add("offset_varies?same_type?}", Best->OffsetVaries,
             Best->HasSameType);
    *Best = {};
  }
  Into.add("]");
  All.release();
}

} // namespace deadbyte::refs
