#include "tools/report/refs/Pending.h"
#include "tools/report/refs/Blame.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include <cmath>

using namespace llvm;

namespace deadbyte {
namespace {

constexpr size_t MaxPending = 2;
constexpr size_t MaxWithLongShots = 3;
/// How many of the user's frames are searched, in a use and in an allocation.
constexpr size_t UseFrames = 3;
constexpr size_t AllocationFrames = 2;

// The weight of each piece of evidence.
constexpr double StillPoints = 3;
constexpr double FromFiller = 1.5;
constexpr double ReadByUse = 2;
constexpr double IsAboutToRun = 2;
constexpr double HasRunBefore = 1;
constexpr double IsAtOffset = 1;
constexpr double MayBeCopy = -1.5;
constexpr double MostForOtherType = -1.5;
constexpr double HasNeverRun = -0.5;
constexpr double IsRareElement = -0.1;
constexpr double IsElsewhere = -2;
constexpr double IsInSetter = -0.25;
constexpr double EachFrameOut = -0.5;
constexpr double IsBehindUse = -1;
constexpr double WasOverwritten = 1.5;
/// A second release this far behind the first is a long shot.
constexpr double NamingMargin = 1;

Stack firstOfUser(const Stack &Frames, size_t Most) {
  Stack Own;
  for (const Frame *At : Frames)
    if (At->IsUser && Own.size() < Most)
      Own.push_back(At);
  return Own;
}

struct Sighting {
  /// How many of the live pointers to the object seem to be in such a holder.
  int64_t Pointers = 0;
  /// Whether one's block was made by a function that fills the holder, which
  /// tells structs of one size apart.
  bool IsFromFiller = false;
};

/// A constructor may install a container after it has allocated its struct, but
/// only an array comes in other sizes.
bool isArray(const Counted::Pointer &Found) {
  return Found.Container &&
         any_of(Found.Emptiers, [&](const Counted::Emptier &Each) {
           return Each.Size != Found.Size;
         });
}

/// A library may put a header before a struct, or a private part. So a struct
/// that is known to be in use may lie at either end of a larger block.
bool isField(const Counted::Pointer &Found, const Holder &Kept, bool IsInUse) {
  auto IsAt = [&](uint64_t Start) {
    return Found.Offset - Start - Kept.Offset < Kept.Bytes;
  };
  // An array may happen to be as large as the struct.
  if (!IsInUse && isArray(Found) && !Kept.Containers.contains(Found.Container))
    return false;
  if (Found.Size == Kept.StructSize ||
      is_contained(Kept.OuterSizes, Found.Size))
    return IsAt(0);
  return IsInUse && Found.Size > Kept.StructSize &&
         (IsAt(0) || IsAt(Found.Size - Kept.StructSize));
}

/// Whether a retain was seen to keep its reference in that kind of block.
bool wasFilled(const Counted::Pointer &Found, const Counted &Object) {
  return any_of(Object.Sites, [&](const Counted::Site &Site) {
    return Site.Each > 0 && !Site.IsRefused && Site.KeptIn == Found.In;
  });
}

Sighting sightingOf(const Holder &Kept, const Counted &Object,
                    const Balance &Folded, bool IsInUse) {
  Sighting Found;
  for (const Counted::Pointer &Each : Object.Pointers) {
    // A release may leave its pointer behind.
    if (!IsInUse && Each.Times == Folded.pointersAfter(/*Retain=*/false, Each))
      continue;
    if (wasFilled(Each, Object) && Folded.spareIn(Each.In, Object) >= 0)
      continue;
    const Stack Makers = firstOfUser(Each.Allocated, AllocationFrames);
    if (isField(Each, Kept, IsInUse)) {
      Found.Pointers += Each.Times;
      Found.IsFromFiller |= any_of(Makers, [&](const Frame *At) {
        return any_of(Kept.Stores, [&](const Frame *Store) {
          return Store->Function == At->Function;
        });
      });
    } else if (Kept.IsContainer && any_of(Makers, [&](const Frame *At) {
                 return hasLine(Kept.Mentions, At);
               })) {
      // A container may keep copies of a pointer, as in its spare room.
      ++Found.Pointers;
    }
  }
  return Found;
}

double weighUse(const Holder &Kept, const HolderTable::Change &Release,
                const Stack &Use) {
  for (auto [Depth, At] : enumerate(Use))
    if (hasLine(Kept.Mentions, At))
      return ReadByUse + (EachFrameOut * double(Depth)) +
             (Kept.isLocal() && Release.Frames.back()->Line < At->Line
                  ? IsBehindUse
                  : 0);
  return 0;
}

bool hasRun(const Frame &Release, const Counted &Object) {
  return any_of(Object.Sites, [&](const Counted::Site &Site) {
    return Site.at() && Site.Each < 0 && isSameLine(Site.at(), &Release);
  });
}

std::string reasonFor(const Frame &Release, const Holder &Kept,
                      int64_t Pointers, const Counted &Object) {
  bool WasRetained = Object.timesFilled(Kept) >= std::max<int64_t>(Pointers, 1);
  if (WasRetained && Pointers != 0 && hasRun(Release, Object))
    return Release.Function +
           " drops the reference of a pointer that is still kept";
  std::string Keepers = Kept.keepers();
  if (WasRetained || Keepers.empty())
    return Release.Function + " has yet to drop a reference, and none is left";
  return formatv("{0} keeps the pointer without a retain, and {1} has yet to "
                 "release it",
                 Keepers, Release.Function);
}

/// The responsible line, if the change is a release in the object's scheme.
const Frame *releasingLine(const HolderTable::Change &Release,
                           const Counted &Object) {
  if (Release.Takes ||
      (!Object.Scheme.empty() && Release.Scheme != Object.Scheme))
    return nullptr;
  auto Blamed = find_if(Release.Frames, [&](const Frame *At) {
    return isResponsible(*At, Object);
  });
  return Blamed == Release.Frames.end() ? nullptr : *Blamed;
}

/// Whether a later line of the faulty function releases the variable in use.
bool isAboutToRun(const HolderTable::Change &Release, const Stack &Use) {
  return !Use.empty() && Release.Frames.back()->Line >= Use[0]->Line &&
         any_of(Release.Holders, [&](const Holder *Kept) {
           return Kept->isLocal() && hasLine(Kept->Mentions, Use[0]);
         });
}

std::optional<PendingRelease> weigh(const HolderTable::Change &Release,
                                    const Counted &Object,
                                    const Balance &Folded, const Stack &Use) {
  const Frame *Blamed = releasingLine(Release, Object);
  if (!Blamed)
    return std::nullopt;
  PendingRelease Best;
  for (const Holder *Kept : Release.Holders) {
    if (!Object.isTelling(*Kept) || Kept->IsGiven)
      continue;
    double ByUse = weighUse(*Kept, Release, Use);
    auto [Pointers, IsFromFiller] =
        sightingOf(*Kept, Object, Folded, ByUse > 0);
    // Only the two together make it likely that an unseen block was counted.
    if (Object.Scheme.empty() &&
        (Pointers == 0 || (ByUse <= 0 && !IsFromFiller)))
      continue;
    // The holder has its reference, so another release has taken it away.
    if (Folded.referencesIn(*Kept, Object) >= std::max<int64_t>(Pointers, 1))
      return std::nullopt;
    // That release is in the history, and nothing shows that it will run again.
    if (Pointers == 0 && Object.timesFilled(*Kept) != 0 &&
        hasRun(*Blamed, Object))
      continue;
    double Score = (Pointers ? StillPoints : 0) +
                   (IsFromFiller ? FromFiller : 0) + ByUse -
                   (std::log2(double(Kept->Releases.size())) / 4);
    // A setter releases only when it is called again, and a destructor always.
    if (!Kept->isLocal() && any_of(Kept->Stores, [&](const Frame *At) {
          return At->Function == Blamed->Function;
        }))
      Score += IsInSetter;
    if (Score > Best.Score)
      Best = {Blamed, reasonFor(*Blamed, *Kept, Pointers, Object), Score,
              Pointers != 0};
  }
  if (!Best.At)
    return std::nullopt;
  if (hasRun(*Best.At, Object))
    Best.Score += HasRunBefore;
  if (Best.IsSeen && isAboutToRun(Release, Use))
    Best.Score += IsAboutToRun;
  return Best;
}

bool isUnexplained(const Counted::Pointer &Found, const Counted &Object,
                   const Balance &Folded) {
  return Found.Times > Folded.pointersAfter(/*Retain=*/true, Found) +
                           Folded.pointersAfter(/*Retain=*/false, Found) &&
         Folded.spareIn(Found.In, Object) < 0;
}

/// Whether a line also keeps a new reference, as an assignment's macro does.
bool isAssignment(const Counted::Site &Release, const Counted &Object) {
  return any_of(Object.Tables, [&](const HolderTable *Table) {
    return !Table->changesAt(/*Takes=*/true, Release.Frames).empty();
  });
}

/// Whether the latest change at one of these addresses came with a store. Then
/// the pointer there is not one that a release has left behind.
bool wasOverwritten(const Counted::Pointer &Found, const Counted &Object) {
  return any_of(Found.Holders, [&](uint64_t Address) {
    if (Address == Object.RefusedHolder)
      return true;
    for (const Counted::Step &Step : reverse(Object.Latest))
      if (const Counted::Site &By = Object.Sites[Step.SiteIndex];
          Step.Holder == Address)
        return By.Each < 0 && isAssignment(By, Object);
    return false;
  });
}

/// Weighs the releases that may read a pointer, by the
/// kind of block that it is in. That works where no field is telling.
class BlockJudge {
public:
  BlockJudge(const Counted::Pointer &Found, const Counted &Object,
             const Balance &Folded, const Stack &Use,
             std::vector<PendingRelease> &All)
      : Found(Found), Object(Object), Use(Use), All(All),
        IsExplained(!isUnexplained(Found, Object, Folded)),
        IsOverwritten(IsExplained && wasOverwritten(Found, Object)),
        WasFilled(wasFilled(Found, Object)) {}

  void run() {
    // A collector may find one pointer many times, in a block that is shared.
    if (IsExplained && !IsOverwritten && !Object.Owners)
      return;
    for (const Counted::Emptier &Each : Found.Emptiers)
      add(Each.At, weighEmptier(Each));
    for (const HolderTable *Table : Object.Tables)
      for (const HolderTable::Change &Release : Table->changes())
        weighFromContainer(Release);
  }

private:
  void add(const Frame *At, double Score) {
    All.push_back({At,
                   formatv("a block from {0} {1} the pointer without a "
                           "retain, and {2} has yet to release it",
                           Found.Allocated[0]->str(),
                           IsExplained ? "may keep" : "keeps", At->Function),
                   StillPoints + (WasFilled ? MayBeCopy : 0) +
                       (IsOverwritten ? WasOverwritten : 0) + Score,
                   !WasFilled, IsExplained});
  }

  double weighEmptier(const Counted::Emptier &Each) const {
    double Often = std::log2(1.0 + double(Each.Times));
    double Score =
        Each.HasSameType ? Often / 8 : std::max(MostForOtherType, -Often / 3);
    if (!Each.OffsetVaries && Each.Size == Found.Size)
      Score += Each.Offset == Found.Offset ? IsAtOffset : IsElsewhere;
    return Score;
  }

  /// The source also shows the releases that have never run.
  void weighFromContainer(const HolderTable::Change &Release) {
    const Frame *At = releasingLine(Release, Object);
    if (!At || !is_contained(Release.Holders, Found.Container))
      return;
    auto Seen = find_if(Found.Emptiers, [&](const Counted::Emptier &Each) {
      return isSameLine(Each.At, At);
    });
    double Score = Seen != Found.Emptiers.end() ? weighEmptier(*Seen)
                   : isNamedLikeDestructor(At->Function)
                       ? HasNeverRun
                       : HasNeverRun + IsInSetter;
    // The container's elements may be structs.
    for (const Holder *Kept : Release.Holders) {
      if (Kept->IsContainer || Kept->StructSize == 0)
        continue;
      if ((Found.Offset % Kept->StructSize) - Kept->Offset >= Kept->Bytes)
        return;
      Score += weighUse(*Kept, Release, Use) +
               (Kept->isCommon() ? 0 : IsRareElement);
    }
    add(At, Score);
  }

  const Counted::Pointer &Found;
  const Counted &Object;
  const Stack &Use;
  std::vector<PendingRelease> &All;
  /// By a retain, or as what a release has left behind.
  const bool IsExplained;
  const bool IsOverwritten;
  /// Then the pointer may be a copy that a move has left.
  const bool WasFilled;
};

} // namespace

std::vector<PendingRelease> pendingReleases(const Counted &Object,
                                            const Balance &Folded,
                                            const Stack &Use) {
  const Stack Own = firstOfUser(Use, UseFrames);
  std::vector<PendingRelease> All;
  for (const HolderTable *Table : Object.Tables)
    for (const HolderTable::Change &Release : Table->changes())
      if (std::optional<PendingRelease> Found =
              weigh(Release, Object, Folded, Own))
        All.push_back(std::move(*Found));
  for (const Counted::Pointer &Found : Object.Pointers)
    if (!Found.Allocated.empty())
      BlockJudge(Found, Object, Folded, Own, All).run();
  sort(All, [](const PendingRelease &A, const PendingRelease &B) {
    return std::tie(A.IsLongShot, B.Score, A.At->File, A.At->Line) <
           std::tie(B.IsLongShot, A.Score, B.At->File, B.At->Line);
  });
  std::vector<PendingRelease> Named;
  for (PendingRelease &Each : All) {
    Each.IsLongShot |= Named.size() >= MaxPending ||
                       Each.Score + NamingMargin < All.front().Score;
    if (Named.size() < MaxWithLongShots &&
        none_of(Named, [&](const PendingRelease &Known) {
          return isSameLine(Known.At, Each.At);
        }))
      Named.push_back(Each);
  }
  return Named;
}

} // namespace deadbyte
