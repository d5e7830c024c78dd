#include "tools/report/refs/Explain.h"
#include "abi/Abi.h"
#include "tools/report/Wording.h"
#include "tools/report/refs/Pending.h"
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

std::string typeOf(const Counted &Object) {
  if (!Object.Type.empty())
    return Object.Type;
  return Object.Scheme;
}

std::string describe(const Counted &Object) {
  std::string Text = formatv("{0} {1:x}", typeOf(Object), Object.Address);
  if (!Object.Sites.empty() && Object.Sites[0].at() &&
      Object.Sites[0].Op == Counted::Operation::Create)
    Text += " from " + Object.Sites[0].at()->place();
  return Text;
}

/// The site that took the reference which the previous object of a ring holds.
const Counted::Site *edgeMaker(const Counted &Object) {
  auto IsHolder = [&](uint64_t Holder) {
    // A smart pointer's own pointer may be its second word.
    return Holder != 0 && Object.HeldAt - Holder <= 1;
  };
  for (const Counted::Step &Step : reverse(Object.Latest))
    if (IsHolder(Step.Holder) && Object.Sites[Step.SiteIndex].Each > 0)
      return &Object.Sites[Step.SiteIndex];
  Balance Folded = balance(Object);
  for (auto [Site, Entry] : reverse(zip(Object.Sites, Folded.Entries)))
    if (Entry.Open > 0 && Site.at() &&
        !all_of(Site.Holders, std::mem_fn(&Holder::isLocal)))
      return &Site;
  // Local variables come first and are gone by now, so the latest reference
  // that nothing cancels is the likeliest to be the one in the ring.
  for (auto [Site, Entry] : reverse(zip(Object.Sites, Folded.Entries)))
    if (Entry.Open > 0 && Site.at())
      return &Site;
  return nullptr;
}

/// Every edge is a suspect, since a weak one anywhere would open the ring. One
/// made by a retain is likelier than one that holds an object's first
/// reference.
void explainRing(ArrayRef<Counted> Ring, int64_t WholeSize, RefStory &Story) {
  bool IsCut = WholeSize > static_cast<int64_t>(Ring.size());
  Story.History.push_back("cycle of " +
                          counted(IsCut ? WholeSize : Ring.size(), "object") +
                          (IsCut ? ", of which these are the first:" : ":"));
  std::vector<RefStory::Suspect> ByRetain;
  std::vector<RefStory::Suspect> ByCreation;
  for (auto [Index, Holder] : enumerate(Ring.drop_back(IsCut))) {
    const Counted &Held = Ring[(Index + 1) % Ring.size()];
    const Counted::Site *Maker = edgeMaker(Held);
    std::string Edge = Maker && Maker->at() ? Maker->at()->str() : "unknown";
    Story.Cycle.push_back({describe(Holder), Edge});
    Story.History.push_back("     " + describe(Holder));
    Story.History.push_back(formatv("       holds {0} {1:x}, since {2}",
                                    typeOf(Held), Held.Address, Edge));
    if (!Maker || !Maker->at())
      continue;
    auto &Suspects =
        Maker->Op == Counted::Operation::Create ? ByCreation : ByRetain;
    if (none_of(Suspects, [&](const RefStory::Suspect &Known) {
          return isSameLine(Known.At, Maker->at());
        }))
      Suspects.push_back(
          {formatv("{0} makes one {1} keep {2} alive", Maker->function(),
                   typeOf(Holder),
                   typeOf(Held) == typeOf(Holder) ? "another"
                                                  : "one " + typeOf(Held)),
           Maker->at()});
  }
  Story.Suspects = std::move(ByRetain);
  append_range(Story.Suspects, ByCreation);
}

/// A member that was never retained or released has only its first reference.
Expected<Counted> readMember(const Record &From, const json::Value &Value,
                             const Counted &Fellow, Symbolizer &Symbols) {
  const json::Object *Fields = Value.getAsObject();
  if (!Fields || Fields->get("sites"))
    return readCounted(From, Value, Symbols);
  json::Object Birth{{"op", "create"}, {"each", 1}, {"times", 1}};
  if (const json::Value *Frames = Fields->get("allocated"))
    Birth["stack"] = *Frames;
  return readCounted(
      From,
      json::Object{{"scheme", Fellow.Scheme},
                   {"address", Fields->getInteger("address").value_or(0)},
                   {"sites", json::Array{std::move(Birth)}}},
      Symbols);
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

/// A stale use competes with the releases in the history: its pointer may never
/// have had a reference.
void addMissingRetains(const Counted &Object, const Stack &Use,
                       const Diagnosis &Verdict, RefStory &Story) {
  std::vector<RefStory::Suspect> &Suspects = Story.Suspects;
  std::vector<PendingRelease> Pending = pendingReleases(Object, Use);
  const Frame *At = blamedFrame(Use);
  if (Pending.empty() && At && At->IsUser && !Verdict.HasEvidence)
    Suspects.push_back(
        {At->Function + " uses a pointer that may lack its retain", At});

  // The first goes ahead of the releases that nothing speaks against, and never
  // far down. Another is only an alternative.
  size_t Accused = count_if(
      Verdict.Suspects, [](const SuspectLine &Line) { return Line.Score > 0; });
  size_t Place = 0;
  for (const PendingRelease &Each : Pending) {
    if (&Each != Pending.data())
      Place = std::max(Place, std::min(Accused, Verdict.Tied + 1) + 1);
    else if (Each.IsSeen)
      Place = std::min<size_t>(Accused, 1);
    else
      Place = std::clamp<size_t>(Accused, 1, 2);
    Place = std::min(Place, Suspects.size());
    auto Same = find_if(Suspects, [&](const RefStory::Suspect &Known) {
      return isSameLine(Known.At, Each.At);
    });
    if (Same < Suspects.begin() + Place)
      continue;
    if (Same != Suspects.end())
      Suspects.erase(Same);
    if (Place < Verdict.Tied || Verdict.Suspects.empty())
      Story.Caveat.clear();
    Suspects.insert(Suspects.begin() + Place++, {Each.Reason, Each.At});
  }
}

/// No release ended an object that was freed while it was still counted.
void addEarlyFree(const Counted &Object, const Finding &Found,
                  RefStory &Story) {
  if (!Found.Block || Found.Block->Live || !Object.IsDead ||
      Object.Count.value_or(0) <= 0)
    return;
  const Frame *At = blamedFrame(Found.Block->Freed.Frames);
  if (!At || !At->IsUser || imbalanceOf(Object, Found) != Imbalance::TooLow ||
      any_of(Object.Sites, [&](const Counted::Site &Site) {
        return Site.Each < 0 && !Site.IsRefused && Site.at() &&
               hasLine(Found.Block->Freed.Frames, Site.at());
      }))
    return;
  Story.Suspects = {{formatv("{0} frees the object while it has {1}",
                             At->Function, counted(*Object.Count, "reference")),
                     At}};
  Story.Caveat.clear();
}

} // namespace

Expected<RefStory> explainRefs(const Record &From, Finding &Found,
                               Symbolizer &Symbols) {
  const json::Value &Refs = *From.Fields.get("refs");
  RefStory Story;
  if (Refs.getAsObject() && Refs.getAsObject()->get("forgotten")) {
    Story.History = {"references: no longer known, since too many other "
                     "objects have had histories"};
    return Story;
  }
  Expected<Counted> Object = readCounted(From, Refs, Symbols);
  if (!Object)
    return Object.takeError();

  for (const Counted::Site &Site : Object->Sites)
    if (Site.IsRefused && Site.Inner.size() < Found.At.Frames.size() &&
        equal(Site.Inner,
              ArrayRef(Found.At.Frames).take_front(Site.Inner.size())))
      Found.At.Frames.erase(Found.At.Frames.begin(),
                            Found.At.Frames.begin() + Site.Inner.size());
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
      addMissingRetains(*Object, Found.At.Frames, Verdict, Story);
    addEarlyFree(*Object, Found, Story);
    // A leak that no allocation explains is shown at its suspect.
    if (Found.At.Frames.empty() && !Found.Leak && !Blamed.empty() &&
        (!Found.Block || Found.Block->Live))
      Found.At.Frames = Object->Sites[Blamed.front()].Frames;
  }
  Story.History = historyLines(*Object, Folded, Blamed);
  Story.Plot = countPlot(*Object, Blamed);
  Story.Tree = balanceTree(*Object, Blamed);

  if (const json::Array *Others = Refs.getAsObject()->getArray("ring")) {
    std::vector<Counted> Ring = {*Object};
    for (const json::Value &Other : *Others) {
      Expected<Counted> Member = readMember(From, Other, *Object, Symbols);
      if (!Member)
        return Member.takeError();
      Ring.push_back(std::move(*Member));
    }
    Story.Caveat.clear();
    explainRing(Ring, Refs.getAsObject()->getInteger("ring_size").value_or(0),
                Story);
  }
  return Story;
}

} // namespace deadbyte
