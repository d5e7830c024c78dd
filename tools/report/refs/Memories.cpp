#include "tools/report/refs/Memories.h"
#include "tools/report/refs/Blame.h"
#include "llvm/ADT/EquivalenceClasses.h"

using namespace llvm;

namespace deadbyte {

const Holder *containerOf(const Stack &Allocated, const Counted &Object) {
  for (const Frame *At : Allocated) {
    for (const HolderTable *Table : Object.Tables)
      if (const Holder *Container = Table->containerAfter(*At))
        return Container;
    if (!isAllocator(At))
      break;
  }
  return nullptr;
}

Counted::Memory memoryOf(Stack Allocated, const Counted &Object) {
  if (const Holder *Container = containerOf(Allocated, Object))
    return Container->Installs.front()->Function;
  dropAllocators(Allocated);
  if (Allocated.empty())
    return "";
  const Frame &Maker = *Allocated[0];
  return Maker.Function.empty() ? Maker.place() : Maker.Function;
}

void mergeMemories(Counted &Object) {
  EquivalenceClasses<StringRef> Kinds;
  StringSet<> Names;
  auto NameOf = [&](StringRef In) { return Names.insert(In).first->getKey(); };
  StringMap<StringRef> OfLine;
  for (const Counted::Site &Site : Object.Sites)
    if (Site.KeptIn && Site.at())
      Kinds.unionSets(
          OfLine.try_emplace(Site.at()->place(), NameOf(*Site.KeptIn))
              .first->second,
          NameOf(*Site.KeptIn));
  for (Counted::Site &Site : Object.Sites)
    if (Site.KeptIn)
      Site.KeptIn = Kinds.getOrInsertLeaderValue(NameOf(*Site.KeptIn)).str();
  for (Counted::Pointer &Each : Object.Pointers)
    Each.In = Kinds.getOrInsertLeaderValue(NameOf(Each.In)).str();
}

} // namespace deadbyte
