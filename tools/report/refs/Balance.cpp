#include "tools/report/refs/Balance.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"
#include <map>
#include <set>

using namespace llvm;

namespace deadbyte {
namespace {

using Evidence = Balance::Evidence;
using Group = std::vector<size_t>;
template <typename Key>
using Groups = MapVector<Key, Group, std::map<Key, unsigned>>;

class Balancer {
public:
  explicit Balancer(const Counted &Object) : Object(Object) {
    for (const Counted::Site &Site : Object.Sites)
      Result.Entries.push_back(
          {.Open = Site.isRefusedRetain() ? 0 : Site.change()});
  }

  Balance run() {
    const std::vector<Counted::Step> Left = pairByHolder();
    noteUnanswered(Left);
    noteUncontested(Left);
    foldMemories();
    foldLines();
    foldContexts();
    foldFunctions(/*ByCallers=*/true);
    foldFunctions(/*ByCallers=*/false);
    foldHolders();
    foldFunctions(/*ByCallers=*/false);
    pairEqualTimes(/*InOneFunction=*/true);
    foldSubtrees();
    pairEqualTimes(/*InOneFunction=*/false);
    return std::move(Result);
  }

private:
  int64_t &open(size_t Index) { return Result.Entries[Index].Open; }

  bool isFirst(size_t Index) const {
    return &Object.Sites[Index] == Object.firstTaker() &&
           Object.Sites[Index].Times == 1;
  }

  /// The sites that may still be folded. The first reference always stays in
  /// view: it is what the last release answers.
  Group openSites() {
    Group Open;
    for (auto [Index, Site] : enumerate(Object.Sites))
      if (open(Index) != 0 && Site.at() && !isFirst(Index))
        Open.push_back(Index);
    return Open;
  }

  void cancel(size_t Index, int64_t Amount, Evidence Because,
              const std::string &Scope) {
    auto Fold = find_if(Result.Folds, [&](const Balance::Fold &Known) {
      return Known.Because == Because && Known.Scope == Scope;
    });
    if (Fold == Result.Folds.end())
      Fold = Result.Folds.insert(Fold, {Because, Scope, 0});
    Fold->Pairs += std::max<int64_t>(Amount, 0);
    open(Index) -= Amount;
    Result.Entries[Index].FoldIndex = Fold - Result.Folds.begin();
  }

  int64_t sum(const Group &Sites) {
    int64_t Sum = 0;
    for (size_t Index : Sites)
      Sum += open(Index);
    return Sum;
  }

  /// Whether a retain among them keeps its reference in a holder that the
  /// program releases, and none of them does that.
  bool keepsOne(const Group &Sites) {
    auto IsEmptied = [&](const Holder *Kept) {
      return Kept->Releases.empty() || any_of(Sites, [&](size_t Index) {
               return open(Index) < 0 && Object.Sites[Index].touches(*Kept);
             });
    };
    return any_of(Sites, [&](size_t Index) {
      const auto &Filled = Object.Sites[Index].Holders;
      return open(Index) > 0 && !Filled.empty() && none_of(Filled, IsEmptied);
    });
  }

  void foldIfBalanced(const Group &Sites, Evidence Because,
                      const std::string &Scope) {
    if (sum(Sites) != 0 || keepsOne(Sites))
      return;
    for (size_t Index : Sites)
      if (open(Index) != 0)
        cancel(Index, open(Index), Because, Scope);
  }

  /// The steps that name a holder, with the release that was refused.
  std::vector<Counted::Step> heldSteps() const {
    std::vector<Counted::Step> Steps = Object.Latest;
    for (auto [Index, Site] : enumerate(Object.Sites))
      if (Site.IsRefused && Site.Each < 0)
        Steps.push_back({Index, 0, Object.RefusedHolder});
    erase_if(Steps, [](const Counted::Step &Step) { return !Step.Holder; });
    return Steps;
  }

  const Counted::Site &siteOf(const Counted::Step &Step) const {
    return Object.Sites[Step.SiteIndex];
  }

  void pair(size_t Retain, size_t Release) {
    if (open(Retain) <= 0 || open(Release) >= 0)
      return;
    const Counted::Site &Taker = Object.Sites[Retain];
    Evidence Because = Taker.IsWatched ? Evidence::Field : Evidence::Holder;
    std::string Scope =
        Taker.IsWatched
            ? scopeOf(Taker.function(), Object.Sites[Release].function())
            : "in " + Taker.function();
    cancel(Retain, 1, Because, Scope);
    cancel(Release, -1, Because, Scope);
  }

  /// Returns the steps that are left.
  std::vector<Counted::Step> pairByHolder() {
    std::vector<Counted::Step> Steps = heldSteps();
    std::map<uint64_t, Counted::Step *> Holding;
    for (Counted::Step &Step : Steps) {
      const uint64_t Address = Step.Holder;
      Result.IsFilled[Address] = siteOf(Step).Each > 0;
      if (siteOf(Step).Each > 0) {
        Holding[Address] = &Step;
      } else if (auto Taken = Holding.extract(Address)) {
        pair(Taken.mapped()->SiteIndex, Step.SiteIndex);
        Taken.mapped()->Holder = Step.Holder = 0;
      }
    }
    // A retain that was refused leaves its pointer without a reference.
    if (Object.RefusedHolder)
      Result.IsFilled.try_emplace(Object.RefusedHolder, false);
    erase_if(Steps, [](const Counted::Step &Step) { return !Step.Holder; });
    return Steps;
  }

  /// A reference may have moved, by a swap or a realloc. So a release can still
  /// answer an earlier retain in the same memory, most likely the nearest.
  void noteUnanswered(ArrayRef<Counted::Step> Steps) {
    std::vector<const Counted::Step *> Retains;
    for (const Counted::Step &Step : Steps) {
      Balance::Entry &Own = Result.Entries[Step.SiteIndex];
      ++Own.Unanswered;
      ++Own.Unmoved;
      if (siteOf(Step).Each > 0) {
        Retains.insert(Retains.begin(), &Step);
        continue;
      }
      auto Distance = [&](const Counted::Step *Retain) {
        return siteOf(*Retain).KeptIn == siteOf(Step).KeptIn
                   ? AbsoluteDifference(Retain->Holder, Step.Holder)
                   : UINT64_MAX;
      };
      auto Nearest = min_element(
          Retains, [&](auto *A, auto *B) { return Distance(A) < Distance(B); });
      if (Nearest == Retains.end() || Distance(*Nearest) == UINT64_MAX)
        continue;
      --Own.Unmoved;
      --Result.Entries[(*Nearest)->SiteIndex].Unmoved;
      Retains.erase(Nearest);
    }
  }

  void noteUncontested(ArrayRef<Counted::Step> Left) {
    std::set<uint64_t> Contested;
    for (const Counted::Step &Step : Left)
      Contested.insert(Step.Holder);
    for (const Counted::Step &Step : heldSteps())
      Result.Entries[Step.SiteIndex].Uncontested +=
          !Contested.contains(Step.Holder);
  }

  /// Wherever references have moved within one kind of block, as many must come
  /// out of it as went in.
  void foldMemories() {
    Groups<Counted::Memory> Memories;
    for (auto [Index, Site] : enumerate(Object.Sites))
      if (Site.KeptIn && Site.IsWatched && open(Index) != 0)
        Memories[*Site.KeptIn].push_back(Index);
    for (const auto &[In, Sites] : Memories) {
      if (sum(Sites) != 0 || Result.spareIn(In, Object) != 0)
        continue;
      for (size_t Index : Sites) {
        cancel(Index, open(Index), Evidence::Field,
               In.empty() ? "outside the heap" : "in the blocks of " + In);
        Result.Entries[Index].Unanswered = Result.Entries[Index].Unmoved = 0;
      }
    }
  }

  bool creates(const std::string &Function) {
    return Object.firstTaker() && Object.firstTaker()->function() == Function;
  }

  /// A function that owns the first reference has one release to spare, so a
  /// release that ran once need not belong to any of its retains.
  bool isAmbiguous(const Group &Sites, const std::string &Function) {
    return creates(Function) &&
           any_of(Sites, [&](size_t Index) { return open(Index) == -1; });
  }

  /// A temporary, or a retain made for the call that steals it.
  void foldLines() {
    Groups<std::pair<std::string, std::string>> Lines;
    for (size_t Index : openSites()) {
      const Counted::Site &Site = Object.Sites[Index];
      Lines[{Site.at()->place(), Site.Context}].push_back(Index);
    }
    for (const Group &Sites : make_second_range(Lines))
      foldIfBalanced(Sites, Evidence::Function,
                     "in " + Object.Sites[Sites[0]].function());
  }

  void foldContexts() {
    Groups<std::string> Contexts;
    for (size_t Index : openSites())
      if (!Object.Sites[Index].Context.empty())
        Contexts[Object.Sites[Index].Context].push_back(Index);
    for (const Group &Sites : make_second_range(Contexts))
      foldIfBalanced(Sites, Evidence::Function, "within one context");
  }

  void foldFunctions(bool ByCallers) {
    Groups<std::pair<std::string, std::string>> Scopes;
    for (size_t Index : openSites()) {
      const Counted::Site &Site = Object.Sites[Index];
      std::string Callers;
      for (const Frame *At : drop_begin(Site.Frames))
        Callers += ByCallers ? At->place() : "";
      Scopes[{Site.function(), Callers}].push_back(Index);
    }
    for (const auto &[Scope, Sites] : Scopes)
      if (!isAmbiguous(Sites, Scope.first))
        foldIfBalanced(Sites, Evidence::Function, "in " + Scope.first);
  }

  /// The retains that fill one field or variable, and the releases from it.
  void foldHolders() {
    Groups<const Holder *> Holders;
    for (size_t Index : openSites())
      for (const Holder *Kept : Object.Sites[Index].Holders)
        Holders[Kept].push_back(Index);
    for (const auto &[Kept, Sites] : Holders) {
      if (Object.firstTaker() && Object.firstTaker()->isStoredIn(*Kept) &&
          isAmbiguous(Sites, Object.firstTaker()->function()))
        continue;
      auto Taker = find_if(Sites, [&](size_t At) { return open(At) > 0; });
      auto Dropper = find_if(Sites, [&](size_t At) { return open(At) < 0; });
      if (Taker != Sites.end() && Dropper != Sites.end())
        foldIfBalanced(Sites, Evidence::Field,
                       scopeOf(Object.Sites[*Taker].function(),
                               Object.Sites[*Dropper].function()));
    }
  }

  static std::string scopeOf(const std::string &Taker,
                             const std::string &Dropper) {
    return Taker == Dropper ? "in " + Taker
                            : "between " + Taker + " and " + Dropper;
  }

  /// Stacks are cut off at the outer end, so subtrees are found by the name of
  /// their root and not by the path to it. The smallest go first.
  void foldSubtrees() {
    Groups<std::string> Scopes;
    for (auto [Index, Site] : enumerate(Object.Sites))
      for (const Frame *At : Site.Frames) {
        if (open(Index) == 0 || !At->IsUser || At->Function.empty())
          continue;
        Group &Sites = Scopes[At->Function];
        if (Sites.empty() || Sites.back() != Index)
          Sites.push_back(Index);
      }
    auto Sorted = Scopes.takeVector();
    sort(Sorted, [](const auto &A, const auto &B) {
      return std::pair(A.second.size(), StringRef(A.first)) <
             std::pair(B.second.size(), StringRef(B.first));
    });
    // The whole life of a dead object balances, and that says nothing.
    auto IsOpen = [&](size_t Index) { return open(Index) != 0; };
    for (const auto &[Function, Sites] : Sorted)
      if (none_of(Sites, [&](size_t Index) { return isFirst(Index); }) &&
          count_if(Sites, IsOpen) < count_if(seq(Object.Sites.size()), IsOpen))
        foldIfBalanced(Sites, Evidence::Subtree, "under " + Function);
  }

  /// Two lines that ran equally often, and more than by chance, are a pair.
  void pairEqualTimes(bool InOneFunction) {
    Groups<std::tuple<std::string, std::string, bool>> Lines;
    for (size_t Index : openSites()) {
      const Counted::Site &Site = Object.Sites[Index];
      Lines[{Site.function(), Site.at()->place(), Site.Each > 0}].push_back(
          Index);
    }
    for (const auto &[Taker, Retains] : Lines) {
      int64_t Taken = sum(Retains);
      if (Taken < 3)
        continue;
      const std::string &Function = std::get<0>(Taker);
      const auto *Dropper = find_if(Lines, [&](const auto &Line) {
        return sum(Line.second) == -Taken &&
               (!InOneFunction || std::get<0>(Line.first) == Function);
      });
      if (Dropper == Lines.end())
        continue;
      Group Both = Retains;
      append_range(Both, Dropper->second);
      foldIfBalanced(Both,
                     InOneFunction ? Evidence::Function : Evidence::EqualTimes,
                     scopeOf(Function, std::get<0>(Dropper->first)));
    }
  }

  const Counted &Object;
  Balance Result;
};

} // namespace

int64_t Balance::referencesIn(const Holder &Kept, const Counted &Object) const {
  int64_t Held = 0;
  for (auto [Index, Site] : enumerate(Object.Sites))
    if (!Site.IsRefused && Site.change() != 0 && !isSettled(Index) &&
        (Site.touches(Kept) || Site.isStoredIn(Kept)))
      Held += Site.change();
  return Held;
}

int64_t Balance::pointersAfter(bool Retain,
                               const Counted::Pointer &Found) const {
  return count_if(Found.Holders, [&](uint64_t Address) {
    auto Latest = IsFilled.find(Address);
    return Latest != IsFilled.end() && Latest->second == Retain;
  });
}

int64_t Balance::spareIn(const Counted::Memory &In,
                         const Counted &Object) const {
  int64_t Spare = 0;
  for (const Counted::Site &Site : Object.Sites)
    if (Site.KeptIn == In && !Site.isRefusedRetain())
      Spare += Site.change();
  for (const Counted::Pointer &Each : Object.Pointers)
    if (Each.In == In)
      Spare -= Each.Times - pointersAfter(/*Retain=*/false, Each);
  return Spare;
}

Balance balance(const Counted &Object) { return Balancer(Object).run(); }

} // namespace deadbyte
