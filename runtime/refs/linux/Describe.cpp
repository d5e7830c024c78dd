#include "runtime/refs/Describe.h"
#include "runtime/platform/Containers.h"
#include "runtime/refs/linux/Places.h"
#include "runtime/refs/linux/Pointers.h"

namespace deadbyte::refs {

static const char *nameOf(RefAction Action) {
  return RefActionNames[static_cast<unsigned>(Action)];
}

/// Adds the origin if it is not there.
static size_t indexOf(Vector<Tally> &Sites, OriginId From) {
  for (size_t I = 0; I < Sites.size(); ++I)
    if (Sites[I].From == From)
      return I;
  Sites.push({From, 0});
  return Sites.size() - 1;
}

/// For each number of innermost frames, how often the origins that share them
/// acted on other objects that died properly. Only the tool can tell which
/// frame is the responsible one.
static void addClean(Record &Into, const Origin &Of, const Vector<Tally> &Own,
                     bool WasCredited) {
  constexpr unsigned Deepest = 12;
  intptr_t Clean[Deepest] = {};
  Frames Ours = Of.frames();
  Ours.Size = min(Ours.Size, Deepest);
  auto Add = [&](const Origin &Other, intptr_t Times) {
    if (Other.Action != Of.Action)
      return;
    Frames Theirs = Other.frames();
    for (unsigned I = 0; I < min(Ours.Size, Theirs.Size) &&
                         Ours.Data[I].Offset == Theirs.Data[I].Offset;
         ++I)
      Clean[I] += Times;
  };
  for (OriginId Id = 1; Id < Origins.end(); ++Id)
    if (Origins[Id].Clean)
      Add(Origins[Id], Origins[Id].Clean);
  for (const Tally &Each : Own)
    if (const Origin &Other = Origins[Each.From]; WasCredited)
      Add(Other, -min<intptr_t>(Each.Times, Other.Clean));
  Into.add("clean[");
  for (unsigned I = 0; I < Ours.Size && Clean[I] > 0; ++I)
    Into.add("#", Clean[I]);
  Into.add("]");
}

/// Allocated is where the object's block was, or 0.
static void addSite(Record &Into, const Tally &Each, Site Allocated = 0) {
  const Origin &Of = Origins[Each.From];
  const bool IsBirth = Of.Action == RefAction::Create;
  Into.add("{op$each-times#order#stack@", nameOf(Of.Action), Of.Change,
           Each.Times, Each.From,
           IsBirth && !Of.Where ? framesOf(Allocated) : Of.frames());
  if (IsBirth)
    return;
  addPlaceOf(Into, Each.From);
  const Label Context = labelAt(Of.Labelled);
  Into.add(Of.Labelled ? "function$context$context_number-" : "function$",
           lineOf(*Of.Rule, RefRule::FunctionName), Context.Name,
           Context.Number);
}

/// Adds "latest" and opens "sites". Steps keep only the low bits of counts, and
/// Near is one that is known in full.
static void addSteps(Record &Into, History Of, auto &Sites, intptr_t Near) {
  Into.add("latest[");
  forEachStep(Of, [&](Step Each) {
    const bool IsBirth = Origins[Each.From].Action == RefAction::Create;
    Into.add(Each.Count == Step::UnknownCount ? "[##]" : "[##-]",
             indexOf(Sites, Each.From), static_cast<uintptr_t>(Each.Holder),
             IsBirth ? 0 : Near + stepOf(0, Each.Count - Near).Count);
  });
  Into.add("]sites[");
}

/// Where the block of a counted object was allocated, or 0.
static Site birthplaceOf(const RefRule &Rule, uintptr_t Key) {
  Block Owner;
  // Tcl's values lie in chunks, whose allocation says nothing about them.
  return findBlock(Key, Owner) && (Owner.Flags & CountedBlock) &&
                 !isFor(Rule, RefLibrary::Tcl)
             ? Owner.Allocated
             : 0;
}

void addHistory(Record &Into, uintptr_t Key, const Judgement &Known) {
  Entry Found = findEntry(Key);
  History Own = Found.history();
  const RefRule *Rule = ruleOf(Own);
  if (!Rule) {
    Into.add("forgotten?", true);
    return;
  }
  Into.add("scheme$type$static_type$wrappers$address#dead?drift-",
           lineOf(*Rule, RefRule::SchemeName),
           labelAt(birthOf(Own).Labelled).Name,
           lineOf(*Rule, RefRule::StaticType), lineOf(*Rule, RefRule::Wrappers),
           objectOf(*Rule, Key), Found.IsDead != 0, Known.Drift);
  intptr_t Count = 0;
  if (Rule->CountBytes && !Found.IsDead)
    Into.add("count-", Count = readCount(*Rule, Key));

  Into.add("threads?", !isSingleThreaded());
  if (Known.Owners >= 0)
    Into.add("owners#", Known.Owners);
  if (Rule->CountBytes)
    Into.add("count_address#count_size#", Key, Rule->CountBytes);
  if ((Found.IsDead ? Known.Drift <= 0
                    : Known.Owners > 0 &&
                          (Known.Drift < 0 ||
                           lineOf(*Rule, RefRule::FunctionName).empty())) &&
      Rule->Library != RefLibrary::SharedPtr)
    // The low bits of a pointer may be a tag.
    addPointersTo(Into, *Rule, objectOf(*Rule, Key), sizeof(void *),
                  birthOf(Own).Labelled);
  if (Known.Holder)
    Into.add("refused_holder#", stepOf(0, 0, Known.Holder).Holder);

  Vector<Tally> Sites;
  bool WasCredited = Found.IsDead;
  forEachTally(Own, [&](OriginId From, uintptr_t Times) {
    size_t Index = indexOf(Sites, From);
    Sites[Index].Times += Times;
    WasCredited &= Origins[From].Action != RefAction::Destroy;
  });
  for (size_t I = 0; I < Known.SettledCount; ++I) {
    size_t Index = indexOf(Sites, Known.Settled[I].From);
    Sites[Index].Times -= min(Sites[Index].Times, Known.Settled[I].Times);
  }
  if (Known.Settled)
    Into.add("since_checkpoint?sites[", true);
  else
    addSteps(Into, Own, Sites, Count);
  const Site Allocated = birthplaceOf(*Rule, Key);

  for (const Tally &Each : Sites) {
    addSite(Into, Each, Allocated);
    if (Each.From == Known.Culprit)
      Into.add("culprit?", true);
    addClean(Into, Origins[Each.From], Sites, WasCredited);
    Into.add("}");
  }
  if (Known.Refused) {
    addSite(Into, {Known.Refused, 1});
    addClean(Into, Origins[Known.Refused], Sites, WasCredited);
    Into.add("refused?}", true);
  }
  Into.add("]");
  Sites.release();
}

void addUnseen(Record &Into, const Block &Freed, OriginId Refused) {
  OriginId Known = Refused;
  for (OriginId Id = 1; !Known && Id < Origins.end(); ++Id)
    if (Origins[Id].Rule && Origins[Id].Rule->Library != RefLibrary::SharedPtr)
      Known = Id;
  if (!Known)
    return;
  const RefRule &Rule = *Origins[Known].Rule;
  Into.add("refs{unseen?scheme$wrappers$address#dead?", true,
           Refused ? lineOf(Rule, RefRule::SchemeName) : Text(),
           lineOf(Rule, RefRule::Wrappers), Freed.Address, true);
  addPointersTo(Into, Rule, Freed.Address, Freed.Size);
  Into.add("sites[");
  if (Refused) {
    addSite(Into, {Refused, 1});
    Into.add("refused?}", true);
  }
  Into.add("]}");
}

void addRefs(Record &Into, uintptr_t Key, const Judgement &Known) {
  addHistory(Into.add("refs{"), Key, Known);
  Into.add("}");
}

} // namespace deadbyte::refs
