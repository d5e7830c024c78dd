#include "tools/report/refs/Explain.h"
#include "abi/Abi.h"
#include "tools/report/Wording.h"
#include "tools/report/refs/Pending.h"
#include "tools/report/refs/Ring.h"
#include "tools/report/refs/Suspects.h"
#include "tools/report/refs/Views.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace deadbyte {
namespace {

std::optional<Imbalance> imbalanceOf(const Counted &Object,
                                     const Finding &Found) {
  if (Object.Drift != 0)
    return Object.Drift > 0 ? Imbalance::TooHigh : Imbalance::TooLow;
  if (Found.Kind == nameOf(Kind::Leak) || Found.Kind == nameOf(Kind::RefCycle))
    return Imbalance::TooHigh;
  if (Found.Block && !Found.Block->Live && !Found.isNote())
    return Imbalance::TooLow;
  return std::nullopt;
}

std::string caveat(const Diagnosis &Found, Imbalance Wrong) {
  bool TooLow = Wrong == Imbalance::TooLow;
  if (Found.Suspects.empty())
    return formatv("Checked code made no {0} of this object: {1}.",
                   TooLow ? "release" : "retain",
                   TooLow ? "a retain is missing, or it was freed directly"
                          : "a release is missing");
  if (Found.Tied > 1)
    return formatv("The evidence does not decide between the first {0}: {1}.",
                   Found.Tied,
                   TooLow ? "these releases compete for one reference, so one "
                            "is extra or lacks its retain"
                          : "one of them is extra or lacks its release");
  return "";
}

/// Fault is another walk of a refused change's stack. It starts inside the
/// hooked function, and unlike the site's it gets through prebuilt code.
void reconcile(Counted::Site &Refused, Stack &Fault) {
  if (Refused.Inner.size() < Fault.size() &&
      equal(Refused.Inner, ArrayRef(Fault).take_front(Refused.Inner.size())))
    Fault.erase(Fault.begin(), Fault.begin() + Refused.Inner.size());
  auto Own = find_if(Fault, [](const Frame *At) { return At->IsUser; });
  if (Refused.at() && !Refused.at()->IsUser && Own != Fault.end())
    Refused.Frames.assign(Own, Fault.end());
}

/// A stale use competes with the releases in the history: its pointer may never
/// have had a reference.
void addMissingRetains(const Counted &Object, const Balance &Folded,
                       const Stack &Use, const Diagnosis &Verdict,
                       RefStory &Story) {
  std::vector<RefStory::Suspect> &Suspects = Story.Suspects;
  std::vector<PendingRelease> Pending = pendingReleases(Object, Folded, Use);
  const Frame *At = blamedFrame(Use);
  if ((Pending.empty() || Pending[0].IsLongShot) && !Object.Scheme.empty() &&
      At && At->IsUser && Verdict.Accused == 0)
    Suspects.push_back(
        {At->Function + " uses a pointer that may lack its retain", At});

  // The first goes ahead of the releases that nothing speaks against, and never
  // far down. Another is only an alternative.
  const size_t Accused = Verdict.Accused;
  size_t Place = 0;
  size_t Inserted = 0;
  for (const PendingRelease &Each : Pending) {
    if (Each.IsLongShot)
      Place = std::max<size_t>({Place, Verdict.Unbalanced + Inserted, 1});
    else if (&Each != Pending.data())
      Place = std::max(Place, std::min(Accused, Verdict.Tied + 1) + 1);
    else if (Each.IsSeen)
      Place = std::min<size_t>(Accused, 1);
    else
      Place = std::clamp<size_t>(Accused, 1, 2);
    constexpr size_t LastForLongShot = 2;
    if (Each.IsLongShot && Place > LastForLongShot)
      break;
    Place = std::min(Place, Suspects.size());
    auto Same = find_if(Suspects, [&](const RefStory::Suspect &Known) {
      return isSameLine(Known.At, Each.At);
    });
    if (Same < Suspects.begin() + Place)
      continue;
    if (Same != Suspects.end())
      Suspects.erase(Same);
    ++Inserted;
    if (Place < Verdict.Tied || Verdict.Suspects.empty())
      Story.Caveat.clear();
    Suspects.insert(Suspects.begin() + Place++, {Each.Reason, Each.At});
  }
  if (Suspects.size() > MaxSuspects)
    Suspects.resize(MaxSuspects);
}

/// No release ended an object that was freed while it was still counted.
void addEarlyFree(const Counted &Object, const Finding &Found,
                  const Diagnosis &Verdict, RefStory &Story) {
  int64_t Left = Object.IsDead ? Object.Count.value_or(0) : 0;
  if (Left <= 0 || !Found.Block || Found.Block->Freed.Frames.empty())
    return;
  const Stack &Freed = Found.Block->Freed.Frames;
  if (!Freed[0]->IsUser || any_of(Object.Sites, [&](const Counted::Site &Site) {
        return Site.Each < 0 && !Site.IsRefused && Site.at() &&
               hasLine(Freed, Site.at());
      }))
    return;
  // Some schemes free at a count of 1, and never store the 0.
  size_t Place = Left == 1 ? Verdict.Accused : 0;
  Story.Suspects.insert(
      Story.Suspects.begin() + Place,
      {formatv("{0} frees the object while it has {1}", Freed[0]->Function,
               counted(Left, "reference")),
       Freed[0]});
  if (Place == 0)
    Story.Caveat.clear();
}

/// The runtime compares only callers, which a free beside a release also has.
bool isFreedByRelease(const Counted &Object, const Finding &Found) {
  return Found.Block && any_of(Object.Sites, [&](const Counted::Site &Site) {
           return Site.Each < 0 && Site.at() &&
                  hasLine(Found.Block->Freed.Frames, Site.at());
         });
}

/// With IsWhole, the finding is about a block that the object's death freed.
Expected<RefStory> explain(const Record &From, const json::Value &Refs,
                           bool IsWhole, Finding &Found, Symbolizer &Symbols) {
  RefStory Story;
  if (Refs.getAsObject() && Refs.getAsObject()->get("forgotten")) {
    Story.History = {"references: no longer known, since too many other "
                     "objects have had histories"};
    return Story;
  }
  Expected<Counted> Object = readCounted(From, Refs, Symbols);
  if (!Object)
    return Object.takeError();
  if (IsWhole && !isFreedByRelease(*Object, Found))
    return Story;

  for (Counted::Site &Site : Object->Sites)
    if (Site.IsRefused)
      reconcile(Site, Found.At.Frames);
  Balance Folded = balance(*Object);
  std::vector<size_t> Blamed;
  if (std::optional<Imbalance> Wrong = imbalanceOf(*Object, Found)) {
    Diagnosis Verdict = diagnose(*Object, Folded, *Wrong);
    for (const SuspectLine &Line : Verdict.Suspects) {
      const Counted::Site &Site = Object->Sites[Line.Sites.front()];
      Story.Suspects.push_back({Site.Context.empty()
                                    ? Line.Reason
                                    : Line.Reason + ", during " + Site.Context,
                                Site.at()});
    }
    if (!Verdict.Suspects.empty())
      Blamed = Verdict.Suspects.front().Sites;
    Story.Caveat = caveat(Verdict, *Wrong);
    if (Found.Kind == nameOf(Kind::UseAfterFree) ||
        Found.Kind == nameOf(Kind::RetainAfterFree))
      addMissingRetains(*Object, Folded, Found.At.Frames, Verdict, Story);
    else if (*Wrong == Imbalance::TooLow && Object->Owners)
      addMissingRetains(*Object, Folded, {}, Verdict, Story);
    if (*Wrong == Imbalance::TooLow)
      addEarlyFree(*Object, Found, Verdict, Story);
    // A leak that no allocation explains is shown at its suspect.
    if (Found.At.Frames.empty() && !Found.Leak && !Blamed.empty() &&
        (!Found.Block || Found.Block->Live))
      Found.At.Frames = Object->Sites[Blamed.front()].Frames;
  }
  if (Object->Scheme.empty() && Object->IsUnseen && Story.Suspects.empty())
    return RefStory();
  Story.History = historyLines(*Object, Folded, Blamed);
  Story.Plot = countPlot(*Object, Blamed);
  Story.Tree = balanceTree(*Object, Blamed);

  if (Error Failed =
          explainRing(From, *Refs.getAsObject(), *Object, Symbols, Story))
    return Failed;
  return Story;
}

} // namespace

Expected<RefStory> explainRefs(const Record &From, Finding &Found,
                               Symbolizer &Symbols) {
  RefStory Story;
  if (const json::Value *Own = From.Fields.get("refs"))
    if (Error Failed = explain(From, *Own, /*IsWhole=*/false, Found, Symbols)
                           .moveInto(Story))
      return Failed;
  const json::Value *Whole = From.Fields.get("freed_with");
  if (!Whole || !Story.History.empty())
    return Story;
  if (Error Failed = explain(From, *Whole, /*IsWhole=*/true, Found, Symbols)
                         .moveInto(Story))
    return Failed;
  if (!Story.History.empty())
    Story.History.insert(Story.History.begin(),
                         "the block was freed by the last release of a counted "
                         "object");
  return Story;
}

} // namespace deadbyte
