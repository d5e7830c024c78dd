#include "tools/report/refs/Views.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include <map>

using namespace llvm;

namespace deadbyte {
namespace {

constexpr size_t MaxRows = 24;
constexpr size_t MaxFolds = 6;
constexpr size_t MaxPointers = 3;
constexpr StringLiteral Prebuilt = "prebuilt code";

struct Row {
  int64_t Change = 0;
  std::string Callee;
  std::string Where;
  bool IsBlamed = false;
};

std::string where(const Counted::Site &Site) {
  if (!Site.at())
    return Site.Op == RefAction::Create    ? "before the first event"
           : Site.Op == RefAction::Destroy ? "while still counted"
                                           : "other places";
  std::string Text = Site.at()->place();
  if (!Site.at()->Function.empty() && Site.at()->Function != "main")
    Text += " in " + Site.at()->Function;
  if (!Site.Context.empty())
    Text += " [" + Site.Context + "]";
  if (Site.IsRefused)
    Text += ", one too many";
  return Text;
}

/// Counts are read before each change without stopping other threads, so a gap
/// between two steps is real only if there are none.
bool gapsAreExact(const Counted &Object) {
  return Object.Count && !Object.HasThreads;
}

/// What the real count shows that no hook saw.
std::vector<Row> unseenRows(const Counted &Object) {
  if (!Object.Count || Object.IsSinceCheckpoint)
    return {};
  int64_t Rest = *Object.Count;
  for (const Counted::Site &Site : Object.Sites)
    Rest -= Site.IsRefused ? 0 : Site.change();

  // Where references pass to and from prebuilt code, only the net is telling.
  bool IsSimple = none_of(Object.Sites, [](const Counted::Site &Site) {
    return Site.Op == RefAction::HandOver || Site.Op == RefAction::Receive;
  });
  std::vector<Row> Rows;
  if (gapsAreExact(Object) && IsSimple && Object.EarlierSteps == 0)
    for (auto [Before, After] :
         zip(Object.Latest, drop_begin(Object.Latest, !Object.Latest.empty())))
      if (int64_t Gap = After.CountBefore - Object.countAfter(Before)) {
        const Counted::Site &Last = Object.Sites[Before.SiteIndex];
        const bool IsStart = !Last.at() && Last.Op == RefAction::Create;
        Rows.push_back(
            {Gap, Prebuilt.str(), (IsStart ? "" : "after ") + where(Last)});
        Rest -= Gap;
      }
  if (Rest != 0)
    Rows.push_back({Rest, Prebuilt.str(), "from the gap in the real count"});
  return Rows;
}

std::vector<Row> mergeRows(ArrayRef<Row> Rows) {
  using Key = std::tuple<std::string, std::string, bool>;
  MapVector<Key, Row, std::map<Key, unsigned>> Merged;
  for (const Row &Next : Rows) {
    auto [Known, IsNew] =
        Merged.insert({{Next.Callee, Next.Where, Next.Change > 0}, Next});
    if (!IsNew)
      Known->second.Change += Next.Change;
  }
  auto Values = make_second_range(Merged);
  return {Values.begin(), Values.end()};
}

std::string heading(const Counted &Object, ArrayRef<Row> Unseen) {
  if (Object.IsUnseen)
    return "references: checked code took and dropped none while it lived";
  int64_t Taken = 0;
  int64_t Dropped = 0;
  auto Add = [&](int64_t Change) {
    (Change > 0 ? Taken : Dropped) += std::abs(Change);
  };
  for (const Counted::Site &Site : Object.Sites)
    Add(Site.IsRefused ? 0 : Site.change());
  for (const Row &Gap : Unseen)
    Add(Gap.Change);
  std::string Text = formatv(
      "references ({0}{1}): {2} taken, {3} dropped", Object.Scheme,
      Object.Type.empty() || Object.Type == Object.Scheme ? ""
                                                          : " " + Object.Type,
      Taken, Dropped);
  if (Object.IsSinceCheckpoint)
    Text += " since the checkpoint";
  if (Object.Owners)
    Text += formatv("; {0} owning pointer{1} found", *Object.Owners,
                    *Object.Owners == 1 ? "" : "s");
  return Text;
}

void appendFolds(std::vector<std::string> &Lines, const Balance &Folded) {
  MapVector<StringRef, int64_t> Scopes;
  for (const Balance::Fold &Fold : Folded.Folds)
    Scopes[Scopes.size() < MaxFolds || Scopes.contains(Fold.Scope)
               ? StringRef(Fold.Scope)
               : "elsewhere"] += Fold.Pairs;
  for (auto [Scope, Pairs] : Scopes)
    Lines.push_back(
        Pairs == 1
            ? formatv("{0,9}1 pair that balances {1} is hidden", "", Scope)
                  .str()
            : formatv("{0,9}{1} pairs that balance {2} are hidden", "", Pairs,
                      Scope)
                  .str());
}

void appendPointers(std::vector<std::string> &Lines, const Counted &Object) {
  std::vector<Counted::Pointer> Pointers;
  for (const Counted::Pointer &Each : Object.Pointers) {
    auto Same = find_if(Pointers, [&](const Counted::Pointer &Known) {
      return Known.Size == Each.Size &&
             blamedFrame(Known.Allocated) == blamedFrame(Each.Allocated);
    });
    if (Same == Pointers.end())
      Pointers.push_back(Each);
    else
      Same->Times += Each.Times;
  }
  // A small block is a struct, and a large one may be full of stale copies.
  sort(Pointers, [](const Counted::Pointer &A, const Counted::Pointer &B) {
    return std::tie(A.Size, A.Offset) < std::tie(B.Size, B.Offset);
  });
  for (const Counted::Pointer &Each :
       ArrayRef(Pointers).take_front(MaxPointers))
    if (const Frame *At = blamedFrame(Each.Allocated))
      Lines.push_back(formatv(
          "still pointed to from offset {0} of the {1}-byte block allocated by "
          "{2}{3}",
          Each.Offset, Each.Size, At->str(),
          Each.Times > 1 ? ", and " + itostr(Each.Times - 1) + " more" : ""));
}

} // namespace

std::vector<std::string> historyLines(const Counted &Object,
                                      const Balance &Folded,
                                      ArrayRef<size_t> Blamed) {
  std::vector<Row> Rows;
  for (auto [Index, Site, Entry] : enumerate(Object.Sites, Folded.Entries))
    if (Entry.Open != 0)
      Rows.push_back(
          {Entry.Open, Site.Callee, where(Site), is_contained(Blamed, Index)});
  std::vector<Row> Unseen = unseenRows(Object);
  append_range(Rows, Unseen);
  Rows = mergeRows(Rows);

  size_t Width = 12;
  for (const Row &Shown : Rows)
    Width = std::max(Width, Shown.Callee.size());
  std::vector<std::string> Lines = {heading(Object, Unseen)};
  size_t LeftOut = 0;
  for (auto [Index, Shown] : enumerate(Rows)) {
    if (Index >= MaxRows && !Shown.IsBlamed) {
      ++LeftOut;
      continue;
    }
    Lines.push_back(formatv(
        "{0,7}  {1}  {2}", (Shown.Change > 0 ? "+" : "") + itostr(Shown.Change),
        Shown.Callee + std::string(Width - Shown.Callee.size(), ' '),
        Shown.Where));
  }
  if (LeftOut != 0)
    Lines.push_back(formatv("{0,9}{1} more lines are left out", "", LeftOut));
  appendFolds(Lines, Folded);
  appendPointers(Lines, Object);
  return Lines;
}

std::vector<RefStory::Point> countPlot(const Counted &Object,
                                       ArrayRef<size_t> Blamed) {
  std::vector<RefStory::Point> Plot;
  auto AddPoint = [&](int64_t Count, size_t Index) {
    const Counted::Site &Site = Object.Sites[Index];
    Plot.push_back({Count, Site.Callee + " " + where(Site),
                    is_contained(Blamed, Index), 0});
  };
  auto AddGap = [&](int64_t Count) {
    if (!Plot.empty() && Plot.back().Count != Count && gapsAreExact(Object))
      Plot.push_back({Count, Prebuilt.str(), false, 0});
  };
  if (!Object.Sites.empty() && Object.EarlierSteps != 0 &&
      Object.Sites[0].Op == RefAction::Create)
    AddPoint(Object.Sites[0].Each, 0);
  for (auto [Index, Step] : enumerate(Object.Latest)) {
    if (Index > 0 || Object.EarlierSteps == 0)
      AddGap(Step.CountBefore);
    AddPoint(Object.countAfter(Step), Step.SiteIndex);
    Plot.back().HiddenBefore =
        Index == 0 && Object.EarlierSteps ? Object.EarlierSteps - 1 : 0;
  }
  AddGap(Object.Count.value_or(0));
  return Plot;
}

std::vector<RefStory::Call> balanceTree(const Counted &Object,
                                        ArrayRef<size_t> Blamed) {
  std::vector<RefStory::Call> Roots;
  for (auto [Index, Site] : enumerate(Object.Sites)) {
    if (Site.change() == 0)
      continue;
    std::vector<std::string> Path;
    for (const Frame *At : reverse(Site.Frames))
      if (At->IsUser && !At->Function.empty())
        Path.push_back(At->Function);
    Path.push_back(Site.Callee + " " + where(Site));

    std::vector<RefStory::Call> *Level = &Roots;
    for (const std::string &Label : Path) {
      auto Call = find_if(*Level, [&](const RefStory::Call &Known) {
        return Known.Label == Label;
      });
      if (Call == Level->end())
        Call = Level->insert(Call, {Label, 0, 0, false, {}});
      (Site.Each > 0 ? Call->Taken : Call->Dropped) += std::abs(Site.change());
      Call->IsSuspect |= is_contained(Blamed, Index);
      Level = &Call->Callees;
    }
  }
  return Roots;
}

} // namespace deadbyte
