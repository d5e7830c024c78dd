#include "tools/report/refs/Ring.h"
#include "tools/report/Wording.h"
#include "tools/report/refs/Balance.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace deadbyte {
namespace {

std::string typeOf(const Counted &Object) {
  if (!Object.Type.empty())
    return Object.Type;
  return Object.Scheme;
}

std::string describe(const Counted &Object) {
  std::string Text = formatv("{0} {1:x}", typeOf(Object), Object.Address);
  if (!Object.Sites.empty() && Object.Sites[0].at() &&
      Object.Sites[0].Op == RefAction::Create)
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
  // A prebuilt container holds what was handed to it.
  for (const Counted::Site &Site : reverse(Object.Sites))
    if (Site.Op == RefAction::HandOver && Site.at())
      return &Site;
  Balance Folded = balance(Object);
  for (auto [Site, Entry] : reverse(zip(Object.Sites, Folded.Entries)))
    if (Entry.Open > 0 && Site.at() &&
        !all_of(Site.Holders, std::mem_fn(&Holder::isLocal)))
      return &Site;
  // A smart pointer that never dropped its reference has been moved from.
  for (auto [Site, Entry] : reverse(zip(Object.Sites, Folded.Entries)))
    if (Entry.Unanswered != 0 && Site.Each > 0 && !Site.IsWatched && Site.at())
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
void describeRing(ArrayRef<Counted> Ring, int64_t WholeSize, RefStory &Story) {
  bool IsCut = WholeSize > static_cast<int64_t>(Ring.size());
  Story.History.push_back("cycle of " +
                          counted(IsCut ? WholeSize : Ring.size(), "object") +
                          (IsCut ? ", of which these are the first:" : ":"));
  std::vector<RefStory::Suspect> ByRetain;
  std::vector<RefStory::Suspect> ByCreation;
  for (auto [Index, Owner] : enumerate(Ring.drop_back(IsCut))) {
    const Counted &Held = Ring[(Index + 1) % Ring.size()];
    const Counted::Site *Maker = edgeMaker(Held);
    std::string Edge = Maker && Maker->at() ? Maker->at()->str() : "unknown";
    Story.Cycle.push_back({describe(Owner), Edge});
    Story.History.push_back("     " + describe(Owner));
    Story.History.push_back(formatv("       holds {0} {1:x}, since {2}",
                                    typeOf(Held), Held.Address, Edge));
    if (!Maker || !Maker->at())
      continue;
    auto &Suspects = Maker->Op == RefAction::Create ? ByCreation : ByRetain;
    if (none_of(Suspects, [&](const RefStory::Suspect &Known) {
          return isSameLine(Known.At, Maker->at());
        }))
      Suspects.push_back(
          {formatv("{0} makes one {1} keep {2} alive", Maker->function(),
                   typeOf(Owner),
                   typeOf(Held) == typeOf(Owner) ? "another"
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

} // namespace

Error explainRing(const Record &From, const json::Object &Refs,
                  const Counted &First, Symbolizer &Symbols, RefStory &Story) {
  const json::Array *Others = Refs.getArray("ring");
  if (!Others)
    return Error::success();
  std::vector<Counted> Ring = {First};
  for (const json::Value &Other : *Others)
    if (Error Failed = readMember(From, Other, First, Symbols)
                           .moveInto(Ring.emplace_back()))
      return Failed;
  Story.Caveat.clear();
  describeRing(Ring, Refs.getInteger("ring_size").value_or(0), Story);
  return Error::success();
}

} // namespace deadbyte
