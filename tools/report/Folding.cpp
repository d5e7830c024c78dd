#include "tools/report/Folding.h"

#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace deadbyte {

/// Of a stack that has no frame of the user's, as in an interpreter.
static constexpr size_t MaxLibrarySteps = 12;

static bool isUser(const Frame *Each) { return Each->IsUser; }

FoldedStack fold(ArrayRef<const Frame *> Frames, bool AllFrames) {
  FoldedStack Folded;
  const bool HasUser = any_of(Frames, isUser);
  if (HasUser && !AllFrames) {
    for (; !Frames.front()->IsUser; Frames = Frames.drop_front())
      if (!Frames.front()->IsOwn)
        Folded.Inside.push_back(Frames.front());
  }
  while (!Frames.empty()) {
    const Frame *First = Frames.front();
    const bool Keeps =
        AllFrames || (!HasUser && Folded.Steps.size() < MaxLibrarySteps);
    size_t Library = Keeps ? 0 : Frames.take_until(isUser).size();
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
