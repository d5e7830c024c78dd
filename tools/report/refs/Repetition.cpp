#include "tools/report/refs/Repetition.h"
#include "tools/report/SourceFile.h"
#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace deadbyte {

/// Whether B is a second statement that does what A did, on the same line or
/// the next, for the same caller.
static bool repeats(const Counted::Site &A, const Counted::Site &B) {
  if (!A.at() || !B.at() || B.at()->Line - A.at()->Line > 1 ||
      A.at()->Offset == B.at()->Offset || A.Each != B.Each || A.Op != B.Op ||
      A.Context != B.Context || A.at()->File != B.at()->File ||
      A.at()->Function != B.at()->Function ||
      (A.Each < 0 && A.Holders != B.Holders))
    return false;
  if (SourceFile *Source = A.at()->Source) {
    StringRef Earlier = Source->line(A.at()->Line).value_or("").trim();
    StringRef Later = Source->line(B.at()->Line).value_or("").trim();
    if (!Earlier.contains(Later) && !Later.contains(Earlier))
      return false;
  }
  // Inlined callers have a frame of their own for each address.
  return !A.at()->File.empty() &&
         std::equal(A.Frames.begin() + 1, A.Frames.end(), B.Frames.begin() + 1,
                    B.Frames.end(), isSameLine);
}

static bool isAlwaysFollowed(const Counted &Object, size_t First,
                             size_t Second) {
  for (size_t I = 1; I < Object.Latest.size(); ++I) {
    const Counted::Step &Before = Object.Latest[I - 1];
    const Counted::Step &After = Object.Latest[I];
    if (Before.SiteIndex == First &&
        (After.SiteIndex != Second || After.Holder != Before.Holder))
      return false;
  }
  // Only the fault may have come between them.
  return Object.Latest.empty() || Object.Latest.back().SiteIndex != First ||
         Object.Sites[First].Times > Object.Sites[Second].Times;
}

static Repetition repetitionAt(const Counted &Object, size_t Second) {
  const Counted::Site &Ours = Object.Sites[Second];
  SmallVector<size_t> Twins;
  for (auto [Index, Site] : enumerate(Object.Sites))
    if (!Site.IsRefused && repeats(Site, Ours))
      Twins.push_back(Index);
  auto IsOnOurLine = [&](size_t Index) {
    return Object.Sites[Index].at()->Line == Ours.at()->Line;
  };
  if (any_of(Twins, IsOnOurLine))
    erase_if(Twins, std::not_fn(IsOnOurLine));
  // More are the copies of an unrolled loop.
  if (Twins.size() != 1)
    return Repetition::None;
  const Counted::Site &Twin = Object.Sites[Twins[0]];
  if (!Ours.IsRefused && (std::abs(Twin.Times - Ours.Times) > 1 ||
                          !isAlwaysFollowed(Object, Twins[0], Second)))
    return Repetition::None;
  if (IsOnOurLine(Twins[0]))
    return Repetition::SameLine;
  // Of two lines, the one that other objects have survived is innocent.
  return Ours.Clean > Twin.Clean ? Repetition::None : Repetition::NextLine;
}

Repetition findRepetition(const Counted &Object, ArrayRef<size_t> Sites) {
  for (size_t Second : Sites)
    if (Repetition Found = repetitionAt(Object, Second);
        Found != Repetition::None)
      return Found;
  return Repetition::None;
}

} // namespace deadbyte
