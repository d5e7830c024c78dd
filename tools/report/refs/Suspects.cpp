#include "tools/report/refs/Suspects.h"
#include "tools/report/refs/Blame.h"
#include "tools/report/refs/Repetition.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/FormatVariadic.h"
#include <cmath>
#include <map>

using namespace llvm;

namespace deadbyte {
namespace {

/// Scores this close are a tie.
constexpr double TieMargin = 0.75;
/// Beyond the third, a line this far behind the first is not worth naming.
constexpr double NamingMargin = 2.5;

// The weight of each piece of evidence.
constexpr double Certain = 100;
constexpr double Repeats = 8;
constexpr double PlaceIsOff = 4.5;
constexpr double NearlyPaired = 3;
constexpr double MatchesSurplus = 3;
constexpr double IsNotItsOwn = 3;
constexpr double NeverClean = 2.5;
constexpr double FunctionIsOff = 2;
constexpr double RepeatsInBalance = 1.5;
constexpr double HolderIsOff = 1.5;
constexpr double WasNotMoved = 1.5;
constexpr double IsSeldomUnanswered = 1.5;
constexpr double MemoryIsOff = 1;
constexpr double FunctionIsOneSided = 1;
constexpr double SmartPointerIsLost = 0.5;
constexpr double MostForClean = -3;
constexpr double FunctionOwnsOne = -1.5;
constexpr double IsAnswered = -2;
constexpr double BelowSurplus = -2;
constexpr double IsTeardown = -1;
constexpr double IsHandOver = -1;
constexpr double IsFirstOrLast = -0.5;
constexpr double IsStillHeld = -4;
constexpr double IsPrebuilt = -4;
constexpr double SurelyPaired = -5;
constexpr double ProbablyPaired = -2.5;

/// The holder that a call's new reference went to, if a release in the history
/// reads from it.
const Holder *destinationOf(const Counted::Site &Taker, const Counted &Object) {
  for (const Counted::Site &Site : Object.Sites)
    for (const Holder *Kept : Site.Holders)
      if (Site.Each < 0 && Taker.isStoredIn(*Kept))
        return Kept;
  return nullptr;
}

// Amounts below are signed so that positive ones go the way of the fault.

struct FunctionTotals {
  int64_t With = 0;
  int64_t Against = 0;
  bool Retains = false;
};

/// What is the same for every line.
struct Survey {
  StringMap<FunctionTotals> Functions;
  /// For each line that goes against the fault, its amount and its function.
  std::map<std::string, std::pair<int64_t, std::string>> Partners;
};

Survey survey(const Counted &Object, const Balance &Folded, int Sign) {
  Survey Found;
  for (auto [Site, Entry] : zip(Object.Sites, Folded.Entries)) {
    if (Site.at() && Site.Each * Sign < 0 && Entry.Open != 0) {
      auto &[Amount, Name] = Found.Partners[Site.at()->place()];
      Amount -= Site.change() * Sign;
      Name = Site.function();
    }
    // What a field holds is no longer the function's.
    if (Site.change() == 0 || Site.isRefusedRetain() ||
        (Entry.Open == 0 &&
         Folded.Folds[Entry.FoldIndex].Because == Balance::Evidence::Field))
      continue;
    auto Count = [&](StringRef Function) {
      FunctionTotals &Totals = Found.Functions[Function];
      (Site.Each * Sign > 0 ? Totals.With : Totals.Against) +=
          std::abs(Site.change());
      Totals.Retains |= Site.Op == RefAction::Retain;
    };
    Count(Site.function());
    // A function also has the references that its calls return.
    if (const Holder *Kept = destinationOf(Site, Object);
        Kept && Kept->isLocal() && Kept->Stores[0]->Function != Site.function())
      Count(Kept->Stores[0]->Function);
  }
  return Found;
}

/// Weighs the evidence on one line.
class Judge {
public:
  Judge(const Counted &Object, const Balance &Folded, const Survey &Known,
        Imbalance Wrong, SuspectLine &Line)
      : Object(Object), Folded(Folded), Known(Known),
        Sign(static_cast<int>(Wrong)), Line(Line),
        First(Object.Sites[Line.Sites.front()]), Function(First.function()) {}

  void run() {
    if (any_of(Line.Sites,
               [&](size_t Index) { return Object.Sites[Index].IsCulprit; }))
      add(Certain, Function + " returns a reference that it never took");
    const FunctionTotals Totals = Known.Functions.lookup(Function);
    weighRepetition(Totals.With <= Totals.Against);
    weighNearPair();
    weighSurplus();
    weighFunction(Totals);
    weighPlaces();
    weighHolders();
    weighOtherObjects();
    weighFolding();
    weighPosition();
  }

private:
  const char *verb() const { return Sign > 0 ? "takes" : "drops"; }
  const char *opposite() const { return Sign > 0 ? "drops" : "takes"; }

  /// The first reason given stands, so the strongest evidence is weighed first.
  void add(double Weight, const std::string &Reason = "") {
    Line.Score += Weight;
    if (Line.Reason.empty())
      Line.Reason = Reason;
  }

  bool isOurs(const Counted::Step &Step) const {
    return is_contained(Line.Sites, Step.SiteIndex);
  }

  int64_t total() const {
    int64_t Total = 0;
    for (size_t Index : Line.Sites)
      Total += Object.Sites[Index].change() * Sign;
    return Total;
  }

  /// Two statements that always act one after the other.
  void weighRepetition(bool IsBalanced) {
    Repetition Found = findRepetition(Object, Line.Sites);
    if (Found == Repetition::None)
      return;
    // A function that holds two references may well drop them in a row.
    double NextLine = IsBalanced ? RepeatsInBalance : Repeats;
    IsRepeated = true;
    add(Found == Repetition::SameLine ? Repeats + 1 : NextLine,
        formatv("{0} {1} a reference twice in a row", Function, verb()));
  }

  /// A line that ran a little more often than its likely partner.
  void weighNearPair() {
    int64_t Total = total();
    for (const auto &[Amount, Name] : make_second_range(Known.Partners))
      if (Amount < Total && (Total - Amount) * 8 <= Amount) {
        add(NearlyPaired,
            formatv("{0} {1} {2} references but {3}{4} only {5}", Function,
                    verb(), Total, Name == Function ? "" : Name + " ",
                    opposite(), Amount));
        return;
      }
  }

  /// A line whose unanswered runs are just as many as the references that are
  /// spare, or lacking.
  void weighSurplus() {
    int64_t Surplus =
        (Object.Count.value_or(0) - Object.Owners.value_or(0)) * Sign;
    int64_t Open = 0;
    for (size_t Index : Line.Sites)
      Open += Folded.Entries[Index].Open * Sign;
    if (Surplus <= 1 || (Sign < 0 && !Object.Owners))
      return;
    if (total() < Surplus)
      add(BelowSurplus);
    else if (Open == Surplus)
      add(MatchesSurplus,
          formatv("{0} {1} {2} references, as many as are {3}", Function,
                  verb(), Open, Sign > 0 ? "left over" : "lacking"));
  }

  void weighFunction(const FunctionTotals &Totals) {
    const auto [With, Against, Retains] = Totals;
    bool IsGiven = any_of(First.Holders, std::mem_fn(&Holder::IsGiven));
    if (!First.Stealer.empty() && With >= Against)
      add(IsNotItsOwn, formatv("{0} drops a reference that it has given to {1}",
                               Function, First.Stealer));
    else if (!First.Lender.empty() && !Retains)
      add(IsNotItsOwn,
          formatv("{0} drops a reference that it only borrowed from {1}",
                  Function, First.Lender));
    else if (Against == 0 && !(IsGiven && Sign < 0))
      add(FunctionIsOneSided, oneSidedReason());
    else if (With > Against && Against != 0)
      add(FunctionIsOff, formatv("{0} {1} {2} references but {3} only {4}",
                                 Function, verb(), With, opposite(), Against));
    else
      add(FunctionOwnsOne,
          Sign > 0 ? Function + " takes a reference that it may not drop"
                   : Function + " drops its reference, perhaps too early");
  }

  /// A macro's change at an address where none answers it. Its reference may
  /// have been moved, but weaker evidence must not pair it off.
  void weighPlaces() {
    IsUnanswered = First.IsWatched && (Sign > 0 || Object.EarlierSteps == 0) &&
                   any_of(Line.Sites, [&](size_t Index) {
                     return Folded.Entries[Index].Unanswered != 0;
                   });
    if (IsUnanswered)
      add(PlaceIsOff);
    int64_t Unmoved = 0;
    for (size_t Index : Line.Sites)
      Unmoved += Folded.Entries[Index].Unmoved;
    if (IsUnanswered && Unmoved != 0)
      add(WasNotMoved);
    if (First.IsWatched && any_of(Line.Sites, [&](size_t Index) {
          const std::optional<Counted::Memory> &In = Object.Sites[Index].KeptIn;
          return In && Folded.Entries[Index].Open != 0 &&
                 Folded.spareIn(*In, Object) * Sign > 0;
        }))
      add(MemoryIsOff);
    // The line's references do not usually move.
    if (IsUnanswered && Unmoved != 0 && Unmoved * 4 <= total())
      add(IsSeldomUnanswered);
    if (Sign > 0 && Object.Owners && !Object.Pointers.empty() &&
        all_of(Line.Sites, [&](size_t Index) {
          const std::optional<Counted::Memory> &In = Object.Sites[Index].KeptIn;
          return In && Folded.spareIn(*In, Object) <= 0;
        }))
      add(IsStillHeld);
    if (Sign < 0 && First.IsWatched && !IsRepeated &&
        all_of(
            Line.Sites,
            [&](size_t Index) {
              const std::optional<Counted::Memory> &In =
                  Object.Sites[Index].KeptIn;
              return In && Folded.spareIn(*In, Object) == 0;
            }))
      add(IsAnswered);
  }

  /// A field that was filled and emptied, though not equally often.
  void weighHolders() {
    auto IsOff = [&](const Holder *Kept) {
      int64_t Held = Folded.referencesIn(*Kept, Object) +
                     (First.IsRefused ? First.Each : 0);
      return (Sign > 0 || !Kept->isLocal()) && !Kept->IsGiven &&
             !Kept->Releases.empty() && Held * Sign > 0;
    };
    auto Off = find_if(First.Holders, IsOff);
    if (Off != First.Holders.end() && (*Off)->IsRetained)
      add(HolderIsOff);
    if (Off != First.Holders.end() && Sign < 0 && !(*Off)->keepers().empty() &&
        Object.timesFilled(**Off) == 0)
      Line.Reason +=
          " (" + (*Off)->keepers() + " keeps the pointer without a retain)";
    if (const Holder *Kept = destinationOf(First, Object);
        Kept && Folded.referencesIn(*Kept, Object) <= 0)
      add(IsAnswered);
    // Had its smart pointer been destroyed, the two would have been paired.
    if (Sign > 0 && any_of(Object.Latest, [&](const Counted::Step &Step) {
          return isOurs(Step) && Step.Holder != 0 &&
                 Folded.Entries[Step.SiteIndex].Open != 0;
        }))
      add(SmartPointerIsLost);
  }

  std::string oneSidedReason() const {
    if (!First.at()->IsUser)
      return formatv("prebuilt code {0} a reference through {1}", verb(),
                     First.Callee);
    switch (First.Op) {
    case RefAction::Create:
      return Function + " creates the object and never drops its reference";
    case RefAction::Retain:
      return Function + " takes a reference that it never drops";
    case RefAction::Receive:
      return formatv("{0} gets a new reference from {1} and never drops it",
                     Function, First.Callee);
    case RefAction::Release:
      return Function + " drops a reference that it never took";
    case RefAction::HandOver:
      return Function + " gives away a reference that it never took";
    case RefAction::Destroy:
    case RefAction::None:
      break;
    }
    llvm_unreachable("a death changes no count");
  }

  void weighOtherObjects() {
    // The runtime keeps no such count for births. The function's releases of
    // the other objects stand in for it.
    bool IsBirth = First.Op == RefAction::Create;
    int64_t Clean = 0;
    for (auto [Index, Site] : enumerate(Object.Sites))
      if (IsBirth ? Site.Each < 0 && Site.function() == Function
                  : is_contained(Line.Sites, Index))
        Clean = std::max(Clean, Site.Clean);
    if (Clean > 0) {
      add(std::max(MostForClean, -std::log2(1.0 + double(Clean)) / 2));
    } else if (!IsBirth && any_of(Object.Sites, [](const Counted::Site &Site) {
                 return Site.Clean > 0 && Site.Each != 0;
               })) {
      IsNeverClean = true;
      add(NeverClean);
      Line.Reason += " (no object that died properly passed this line)";
    }
  }

  void weighFolding() {
    if (IsRepeated || IsUnanswered)
      return;
    if (First.IsWatched && all_of(Line.Sites, [&](size_t Index) {
          return Folded.Entries[Index].Uncontested == Object.Sites[Index].Times;
        }))
      add(IsAnswered);
    double Weight = IsNeverClean ? ProbablyPaired : SurelyPaired;
    for (size_t Index : Line.Sites) {
      if (Folded.Entries[Index].Open != 0)
        return;
      if (!Folded.isSettled(Index))
        Weight = ProbablyPaired;
    }
    add(Weight);
    if (Line.Score < 0)
      Line.Reason = formatv(
          "{0} {1} a reference, though that seems to balance {2}", Function,
          verb(),
          Folded.Folds[Folded.Entries[Line.Sites.front()].FoldIndex].Scope);
  }

  void weighPosition() {
    if (!First.at() || !First.at()->IsUser)
      add(IsPrebuilt);
    if (Sign > 0) {
      if (&First == Object.firstTaker())
        add(IsFirstOrLast);
      return;
    }
    if (First.Op == RefAction::HandOver)
      add(IsHandOver);
    if (First.IsRefused ||
        any_of(Object.Latest, [&](const Counted::Step &Step) {
          return isOurs(Step) && Object.countAfter(Step) <= 0;
        }))
      add(IsFirstOrLast);
    if (isNamedLikeDestructor(Function))
      add(IsTeardown);
  }

  const Counted &Object;
  const Balance &Folded;
  const Survey &Known;
  const int Sign;
  SuspectLine &Line;
  const Counted::Site &First;
  const std::string Function;
  bool IsRepeated = false;
  bool IsNeverClean = false;
  bool IsUnanswered = false;
};

} // namespace

Diagnosis diagnose(const Counted &Object, const Balance &Folded,
                   Imbalance Wrong) {
  using Place = std::pair<std::string, std::string>;
  MapVector<Place, SuspectLine, std::map<Place, unsigned>> Lines;
  for (auto [Index, Site] : enumerate(Object.Sites))
    if (Site.at() && !Site.isRefusedRetain() &&
        Site.change() * static_cast<int>(Wrong) > 0)
      Lines[{Site.at()->place(), Site.Context}].Sites.push_back(Index);

  const Survey Known = survey(Object, Folded, static_cast<int>(Wrong));
  Diagnosis Result;
  std::vector<SuspectLine> &Suspects = Result.Suspects;
  for (SuspectLine &Line : make_second_range(Lines)) {
    Judge(Object, Folded, Known, Wrong, Line).run();
    Suspects.push_back(std::move(Line));
  }
  sort(Suspects, [](const SuspectLine &A, const SuspectLine &B) {
    return std::pair(-A.Score, A.Sites[0]) < std::pair(-B.Score, B.Sites[0]);
  });

  auto IsWithin = [&](const SuspectLine &Line, double Margin) {
    return Line.Score + Margin >= Suspects.front().Score;
  };
  auto IsOpen = [&](size_t Index) {
    return !Folded.isSettled(Index) || (Object.Sites[Index].IsWatched &&
                                        Folded.Entries[Index].Unanswered != 0);
  };
  // What is known for sure needs no alternatives.
  if (!Suspects.empty() && Suspects.front().Score > Certain / 2)
    Suspects.resize(1);
  std::vector<SuspectLine> Named;
  for (const SuspectLine &Line : Suspects)
    if (Named.size() < MaxSuspects &&
        (IsWithin(Line, NamingMargin) ||
         (Named.size() < 3 && any_of(Line.Sites, IsOpen))))
      Named.push_back(Line);
  Result.Tied = count_if(Named, [&](const SuspectLine &Line) {
    return IsWithin(Line, TieMargin);
  });
  Result.Accused =
      count_if(Named, [](const SuspectLine &Line) { return Line.Score > 0; });
  for (auto [Rank, Line] : enumerate(Named))
    if (Line.Score > 0 || any_of(Line.Sites, [&](size_t Index) {
          return Folded.Entries[Index].Open != 0;
        }))
      Result.Unbalanced = Rank + 1;
  Suspects = std::move(Named);
  return Result;
}

} // namespace deadbyte
