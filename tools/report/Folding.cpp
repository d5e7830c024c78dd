#include "tools/report/Folding.h"

#include "tools/report/Names.h"

using namespace llvm;

namespace deadbyte {

static bool isUser(const Frame *Each) { return Each->IsUser; }

FoldedStack fold(ArrayRef<const Frame *> Frames, bool AllFrames) {
  FoldedStack Folded;
  bool KeepLibraries = AllFrames || none_of(Frames, isUser);
  if (!KeepLibraries) {
    for (; !Frames.front()->IsUser; Frames = Frames.drop_front())
      if (!isOwnFunction(Frames.front()->Function))
        Folded.Inside.push_back(Frames.front());
  }
  while (!Frames.empty()) {
    const Frame *First = Frames.front();
    size_t Library = KeepLibraries ? 0 : Frames.take_until(isUser).size();
    auto ReadsAlike = [&](const Frame *Each) {
      return Each == First || (Each->Line && Each->Line == First->Line &&
                               Each->Source == First->Source &&
                               Each->Function == First->Function);
    };
    size_t Repeats = Frames.take_while(ReadsAlike).size();
    if (Library > 1)
      Folded.Steps.push_back({nullptr, Library});
    else
      Folded.Steps.push_back({First, Repeats});
    Frames = Frames.drop_front(Folded.Steps.back().Count);
  }
  return Folded;
}

} // namespace deadbyte
