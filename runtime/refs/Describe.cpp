#include "runtime/refs/Describe.h"
#include "runtime/platform/Containers.h"

#ifdef __linux__
#include "runtime/refs/linux/Places.h"
#include "runtime/refs/linux/Pointers.h"
#endif

namespace deadbyte::refs {

static const char *nameOf(RefAction Action) {
  constexpr const char *Names[] = {"create",  "retain",    "release",
                                   "receive", "hand-over", "destroy"};
  return Names[static_cast<unsigned>(Action)];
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
  if (!IsHosted)
    return;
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
  Into.beginArray("clean");
  for (unsigned I = 0; I < Ours.Size && Clean[I] > 0; ++I)
    Into.number({}, Clean[I]);
  Into.endArray();
}

static void addSite(Record &Into, const Tally &Site, Frames Allocated = {}) {
  const Origin &Of = Origins[Site.From];
  Into.text("op", nameOf(Of.Action))
      .signedNumber("each", Of.Change)
      .number("times", Site.Times)
      .number("order", Site.From)
      .stack("stack", Of.Action == RefAction::Create && !Of.Where
                          ? Allocated
                          : Of.frames());
  if (Of.Action == RefAction::Create)
    return;
#ifdef __linux__
  addPlaceOf(Into, Site.From);
#endif
  Into.text("function", lineOf(*Of.Rule, RefRule::FunctionName));
  if (Label Context = labelAt(Of.Labelled); Of.Labelled)
    Into.text("context", Context.Name)
        .signedNumber("context_number", Context.Number);
}

/// Steps keep only the low bits of counts. Near is one that is known in full.
static void addSteps(Record &Into, History Of, Vector<Tally> &Sites,
                     intptr_t Near) {
  Into.beginArray("latest");
  forEachStep(Of, [&](Step Each) {
    RefAction Action = Origins[Each.From].Action;
    Into.beginArray({}).number({}, indexOf(Sites, Each.From));
    Into.number({}, Each.Holder);
    if (Action == RefAction::Create)
      Into.number({}, 0);
    else if (Each.Count != Step::UnknownCount)
      Into.signedNumber({}, Near + stepOf(0, Each.Count - Near).Count);
    Into.endArray();
  });
  Into.endArray();
}

void addHistory(Record &Into, uintptr_t Key, const Judgement &Known) {
  Entry Found = findEntry(Key);
  History Own = Found.history();
  const RefRule *Rule = ruleOf(Own);
  if (!Rule) {
    Into.flag("forgotten", true);
    return;
  }
  Text Type = labelAt(birthOf(Own).Labelled).Name;
  Into.text("scheme", lineOf(*Rule, RefRule::SchemeName))
      .text("type", Type)
      .text("static_type", lineOf(*Rule, RefRule::StaticType))
      .text("wrappers", lineOf(*Rule, RefRule::Wrappers))
      .number("address", objectOf(*Rule, Key))
      .flag("dead", Found.IsDead)
      .signedNumber("drift", Known.Drift);
  if (IsHosted)
    Into.flag("threads", !isSingleThreaded());
  if (IsHosted && Known.Owners >= 0)
    Into.number("owners", Known.Owners);
  intptr_t Count = 0;
  if (Rule->CountBytes) {
    if (IsHosted)
      Into.number("count_address", Key).number("count_size", Rule->CountBytes);
    if (!Found.IsDead)
      Into.signedNumber("count", Count = readCount(*Rule, Key));
  }

#ifdef __linux__
  if ((Found.IsDead ? Known.Drift <= 0 : Known.Drift < 0 && Known.Owners > 0) &&
      Rule->Library != RefLibrary::SharedPtr)
    // The low bits of a pointer may be a tag.
    addPointersTo(Into, objectOf(*Rule, Key), sizeof(void *),
                  birthOf(Own).Labelled);
  if (Known.Holder)
    Into.number("refused_holder", stepOf(0, 0, Known.Holder).Holder);
#endif

  Vector<Tally> Sites;
  bool WasCredited = Found.IsDead;
  forEachTally(Own, [&](OriginId From, uintptr_t Times) {
    size_t Index = indexOf(Sites, From);
    Sites[Index].Times += Times;
    WasCredited &= Origins[From].Action != RefAction::Destroy;
  });
  for (size_t I = 0; IsHosted && I < Known.SettledCount; ++I) {
    size_t Index = indexOf(Sites, Known.Settled[I].From);
    Sites[Index].Times -= min(Sites[Index].Times, Known.Settled[I].Times);
  }
  if (IsHosted && Known.Settled)
    Into.flag("since_checkpoint", true);
  else
    addSteps(Into, Own, Sites, Count);

  Block Owner;
  // Tcl's values lie in chunks, whose allocation says nothing about them.
  if (!findBlock(Key, Owner) || !(Owner.Flags & CountedBlock) ||
      Rule->Library == RefLibrary::Tcl)
    Owner = {};
  Into.beginArray("sites");
  for (const Tally &Each : Sites) {
    addSite(Into.beginObject(), Each, framesOf(Owner.Allocated));
    if (IsHosted && Each.From == Known.Culprit)
      Into.flag("culprit", true);
    addClean(Into, Origins[Each.From], Sites, WasCredited);
    Into.endObject();
  }
  if (Known.Refused) {
    addSite(Into.beginObject().flag("refused", true), {Known.Refused, 1});
    addClean(Into, Origins[Known.Refused], Sites, WasCredited);
    Into.endObject();
  }
  Into.endArray();
  Sites.release();
}

#ifdef __linux__
void addUnseen(Record &Into, const Block &Freed, OriginId Refused) {
  OriginId Known = Refused;
  for (OriginId Id = 1; !Known && Id < Origins.end(); ++Id)
    if (Origins[Id].Rule && Origins[Id].Rule->Library != RefLibrary::SharedPtr)
      Known = Id;
  if (!Known)
    return;
  const RefRule &Rule = *Origins[Known].Rule;
  Into.beginObject("refs")
      .flag("unseen", true)
      .text("scheme", Refused ? lineOf(Rule, RefRule::SchemeName) : Text())
      .text("wrappers", lineOf(Rule, RefRule::Wrappers))
      .number("address", Freed.Address)
      .flag("dead", true);
  addPointersTo(Into, Freed.Address, Freed.Size);
  Into.beginArray("sites");
  if (Refused) {
    addSite(Into.beginObject().flag("refused", true), {Refused, 1});
    Into.endObject();
  }
  Into.endArray().endObject();
}
#endif

uintptr_t keyInBlock(const Block &Owner) {
  uintptr_t First = 0;
  forEachEntry(Owner.Address, Owner.Address + max<size_t>(Owner.Size, 1),
               [&](uintptr_t Key, Entry) { First = First ? First : Key; });
  return First;
}

} // namespace deadbyte::refs
