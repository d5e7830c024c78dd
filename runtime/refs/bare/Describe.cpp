// An object's history as raw items.
#include "runtime/refs/Describe.h"

namespace deadbyte::refs {

static_assert(sizeof(Judgement) == 8 && sizeof(Step) == 8 &&
              sizeof(Tally) == 8 && offsetof(Origin, Action) == 16);

static void addOrigin(Record &Into, OriginId Id) {
  const Origin &Of = Origins[Id];
  const char *Lines = Of.Rule->text();
  Into.add(RawItem::Origin, &Of.Change, OriginBytes - offsetof(Origin, Change))
      .add(RawItem::Rule, Lines, nthText(Lines, RefRule::Wrappers + 1) - Lines)
      .site(RawItem::Site, Of.Where)
      .add(RawItem::Label, Labels.List, Of.Labelled);
}

void addRefs(Record &Into, uintptr_t Key, const Judgement &Known) {
  const Entry Found = findEntry(Key);
  Log &Own = *Found.history();
  const RefRule &Rule = *ruleOf(&Own);
  Into.add(RawItem::Object, objectOf(Rule, Key))
      .add(RawItem::Judgement, &Known, sizeof(Known))
      .add(RawItem::History, &Own.State, Own.bytes() - offsetof(Log, State));
  if (Rule.CountBytes && !Found.IsDead)
    Into.add(RawItem::Count, readCount(Rule, Key));
  for (const Tally &Each : Own)
    addOrigin(Into, Each.From);
  if (Known.Refused)
    addOrigin(Into, Known.Refused);
}

} // namespace deadbyte::refs
