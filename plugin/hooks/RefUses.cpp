#include "plugin/hooks/RefUses.h"

using namespace llvm;

namespace deadbyte {

bool isHandOver(const HookSite &Site, const BoundScheme &Scheme) {
  return Site.isThunk() || Scheme.Settings.Runtime == "cpython";
}

bool needsEvidence(const BoundScheme &Scheme) {
  return Scheme.Settings.Runtime != "shared_ptr";
}

static void addUse(RefUses &Uses, const HookSite &Site,
                   const BoundScheme &Scheme) {
  const BoundRule &Rule = Site.rule();
  if (Rule.Plays == Role::Returns && Rule.Flags.Borrowed)
    Uses.Lenders.insert(&Site.function());
  if (!Site.has(Key::Object) || !needsEvidence(Scheme))
    return;
  BoundTerm Term = Rule.Operands.at(Key::Object).front();
  bool IsByAddress = Term.Steps.size() == 1 && Term.Steps[0].IsPointer &&
                     Term.Steps[0].Field.Offset == 0;
  if (IsByAddress)
    Term.Steps.clear();
  const Argument *Object = Site.argumentOf(Term);
  if (Object && (Rule.Plays == Role::Retain || Rule.Plays == Role::Release))
    Uses.Parameters.push_back(
        {Object,
         {Scheme.Settings.Name, Rule.Plays == Role::Retain, IsByAddress}});
  else if (Object && Rule.Plays == Role::Steals && !isHandOver(Site, Scheme))
    Uses.Stealers[&Site.function()] = Object->getArgNo();
}

RefUses usesOf(const Bindings &Bound, ArrayRef<HookSite> Sites,
               ArrayRef<WatchedWrite> Writes) {
  RefUses Uses;
  for (const HookSite &Site : Sites)
    if (sectionOf(Site.rule().Plays) == Section::Refs)
      addUse(Uses, Site, Bound.Schemes[Site.rule().Owner]);
  for (const WatchedWrite &Watched : Writes)
    if (int Direction = directionOf(*Watched.Write))
      Uses.Writes.push_back(
          {Watched.Write,
           fieldWrittenBy(*Watched.Write),
           {Bound.Schemes[Watched.Watch->Owner].Settings.Name, Direction > 0}});
  return Uses;
}

} // namespace deadbyte
