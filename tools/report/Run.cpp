#include "tools/report/Run.h"

using namespace llvm;

namespace deadbyte {

Run::Group &Run::add(Finding Found, StringRef Owner) {
  uint64_t Pid = Found.Pid;
  size_t Index = Groups.size();
  if (!Found.isNote())
    Index = GroupIndex.try_emplace(Found.fingerprint() + Owner.str(), Index)
                .first->second;
  if (Index == Groups.size()) {
    Groups.emplace_back().Example = std::move(Found);
    Groups.back().Owner = Owner;
  }
  Group &Counted = Groups[Index];
  ++Counted.Count;
  auto Place = lower_bound(Counted.Pids, Pid);
  if (Place == Counted.Pids.end() || *Place != Pid)
    Counted.Pids.insert(Place, Pid);
  return Counted;
}

bool Run::fails(const Group &Counted) const {
  const Finding &Found = Counted.Example;
  if (Found.isNote() || !Counted.Owner.empty())
    return false;
  return !Found.Leak || Found.Leak->Definite || PossibleLeaksFail;
}

} // namespace deadbyte
