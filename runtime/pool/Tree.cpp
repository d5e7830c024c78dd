#include "runtime/pool/Tree.h"

namespace deadbyte::pool {

static void forEachMember(Pool &Root, FunctionRef<void(Pool &)> Visit) {
  // A visit can end other pools than its own, whose objects lay in its blocks.
  Vector<Pool *> Members;
  Members.push(&Root);
  for (size_t I = 0; I < Members.size(); ++I) {
    retain(*Members[I]);
    for (Pool *Each = Members[I]->FirstChild; Each; Each = Each->NextSibling)
      Members.push(Each);
  }
  while (!Members.empty()) {
    Pool &Each = *Members.pop();
    Visit(Each);
    release(Each);
  }
  Members.release();
}

static void leave(Pool &Old) {
  while (Old.FirstChild)
    setParent(*Old.FirstChild, nullptr);
  setParent(Old, nullptr);
}

void setParent(Pool &Child, Pool *Parent) {
  TreeObservers = {forEachMember, leave};
  // Only a pool with children can be an ancestor.
  for (const Pool *Up = Parent; Up;
       Up = Child.FirstChild ? Up->Parent : nullptr)
    if (Up == &Child)
      return;
  if (Child.Parent) {
    *Child.SiblingLink = Child.NextSibling;
    if (Child.NextSibling)
      Child.NextSibling->SiblingLink = Child.SiblingLink;
  }
  Child.Parent = Parent;
  if (!Parent)
    return;
  Child.NextSibling = Parent->FirstChild;
  Child.SiblingLink = &Parent->FirstChild;
  if (Child.NextSibling)
    Child.NextSibling->SiblingLink = &Child.NextSibling;
  Parent->FirstChild = &Child;
}

} // namespace deadbyte::pool
