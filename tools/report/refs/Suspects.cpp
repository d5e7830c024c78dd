#include "tools/report/refs/Suspects.h"
#include "tools/report/SourceFile.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/Support/FormatVariadic.h"
#include <cmath>
#include <map>

using namespace llvm;

namespace deadbyte {
namespace {

constexpr size_t MaxSuspects = 5;
/// Scores this close are a tie.
constexpr double TieMargin = 0.75;
/// Beyond the third, a line this far behind the first is not worth naming.
constexpr double NamingMargin = 2.5;

// The weight of each piece of evidence.
constexpr double Certain = 100;
constexpr double Repeats = 8;
constexpr double NearlyPaired = 3;
constexpr double MatchesSurplus = 3;
constexpr double NeverClean = 2.5;
constexpr double FunctionIsOff = 2;
constexpr double HolderIsOff = 1.5;
constexpr double FunctionIsOneSided = 1;
constexpr double SmartPointerIsLost = 0.5;
constexpr double MostForClean = -3;
constexpr double FunctionOwnsOne = -1.5;
constexpr double IsAnswered = -2;
constexpr double BelowSurplus = -2;
constexpr double IsTeardown = -1;
constexpr double IsHandOver = -1;
constexpr double IsFirstOrLast = -0.5;
constexpr double IsPrebuilt = -4;
constexpr double SurelyPaired = -5;
constexpr double ProbablyPaired = -2.5;

/// Weighs the evidence on one line. Amounts are signed so that positive ones go
/// the way of the fault.
class Judge {
public:
  Judge(const Counted &Object, const Balance &Folded, Imbalance Wrong,
        SuspectLine &Line)
      : Object(Object), Folded(Folded), Sign(static_cast<int>(Wrong)),
        Line(Line), First(Object.Sites[Line.Sites.front()]),
        Function(First.function()) {}

  void run() {
    if (any_of(Line.Sites,
               [&](size_t Index) { return Object.Sites[Index].IsCulprit; }))
      add(Certain, Function + " returns a reference that it never took");
    weighRepetition();
    weighNearPair();
    weighSurplus();
    weighFunction();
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

  /// Whether B is a second statement that does what A did, on the same line or
  /// the next, for the same caller.
  static bool repeats(const Counted::Site &A, const Counted::Site &B) {
    if (!A.at() || !B.at() || A.Each != B.Each || A.Op != B.Op ||
        A.Context != B.Context || A.at()->File != B.at()->File ||
        B.at()->Line - A.at()->Line > 1 || A.at()->Offset == B.at()->Offset ||
        A.function() != B.function())
      return false;
    if (SourceFile *Source = A.at()->Source) {
      StringRef Earlier = Source->line(A.at()->Line).value_or("").trim();
      StringRef Later = Source->line(B.at()->Line).value_or("").trim();
      if (!Earlier.contains(Later) && !Later.contains(Earlier))
        return false;
    }
    // Inlined callers have a frame of their own for each address.
    return std::equal(A.Frames.begin() + 1, A.Frames.end(),
                      B.Frames.begin() + 1, B.Frames.end(), isSameLine);
  }

  /// Whether the step is directly followed by one from the site at Next.
  bool isFollowedBy(size_t Step, size_t Next) const {
    return Object.Latest[Step + 1].SiteIndex == Next &&
           Object.Latest[Step + 1].Holder == Object.Latest[Step].Holder;
  }

  /// Two statements that always act one after the other. More than two are the
  /// copies of an unrolled loop.
  void weighRepetition() {
    for (size_t Second : Line.Sites) {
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
      if (Twins.size() != 1 ||
          (std::abs(Object.Sites[Twins[0]].Times - Ours.Times) > 1 &&
           !Ours.IsRefused))
        continue;
      // Of two lines, the one that other objects have survived is innocent.
      if (!IsOnOurLine(Twins[0]) && Ours.Clean > Object.Sites[Twins[0]].Clean)
        continue;
      if (all_of(seq(Object.Latest.size()), [&](size_t Step) {
            return Object.Latest[Step].SiteIndex != Twins[0] ||
                   Ours.IsRefused || Step + 1 == Object.Latest.size() ||
                   isFollowedBy(Step, Second);
          })) {
        IsRepeated = true;
        add(IsOnOurLine(Twins[0]) ? Repeats + 1 : Repeats,
            formatv("{0} {1} a reference twice in a row", Function, verb()));
        return;
      }
    }
  }

  /// A line that ran a little more often than its likely partner.
  void weighNearPair() {
    std::map<std::string, std::pair<int64_t, std::string>> Partners;
    for (auto [Site, Entry] : zip(Object.Sites, Folded.Entries))
      if (Site.at() && Site.Each * Sign < 0 && Entry.Open != 0) {
        auto &[Amount, Name] = Partners[Site.at()->place()];
        Amount -= Site.change() * Sign;
        Name = Site.function();
      }
    int64_t Total = total();
    for (const auto &[Amount, Name] : make_second_range(Partners))
      if (Amount < Total && (Total - Amount) * 8 <= Amount) {
        add(NearlyPaired,
            formatv("{0} {1} {2} references but {3}{4} only {5}", Function,
                    verb(), Total, Name == Function ? "" : Name + " ",
                    opposite(), Amount));
        return;
      }
  }

  /// The holder that a call's new reference went to, if a release in the
  /// history reads from it.
  const Holder *destinationOf(const Counted::Site &Taker) const {
    for (const Counted::Site &Site : Object.Sites)
      for (const Holder *Kept : Site.Holders)
        if (Site.Each < 0 && Taker.isStoredIn(*Kept))
          return Kept;
    return nullptr;
  }

  /// Whether a change is the function's own, or made by a call whose result the
  /// function releases.
  bool isOwn(const Counted::Site &Site) const {
    if (Site.function() == Function)
      return true;
    const Holder *Kept = destinationOf(Site);
    return Kept && Kept->isLocal() && Kept->Stores[0]->Function == Function;
  }

  /// A line whose unanswered runs are just as many as the spare references.
  void weighSurplus() {
    int64_t Surplus = Object.Count.value_or(0) - Object.Owners.value_or(0);
    int64_t Open = 0;
    for (size_t Index : Line.Sites)
      Open += Folded.Entries[Index].Open;
    if (Sign < 0 || Surplus <= 1)
      return;
    if (total() < Surplus)
      add(BelowSurplus);
    else if (Open == Surplus)
      add(MatchesSurplus,
          formatv("{0} takes {1} references, as many as are left over",
                  Function, Open));
  }

  void weighFunction() {
    int64_t With = 0;
    int64_t Against = 0;
    for (const Counted::Site &Site : Object.Sites)
      if (isOwn(Site) && !(Site.IsRefused && Site.Each > 0))
        (Site.Each * Sign > 0 ? With : Against) += std::abs(Site.change());
    bool Retains = any_of(Object.Sites, [&](const Counted::Site &Site) {
      return Site.Op == Counted::Operation::Retain && isOwn(Site);
    });
    bool IsGiven = any_of(First.Holders, std::mem_fn(&Holder::IsGiven));
    if (!First.Stealer.empty() && With >= Against)
      add(FunctionIsOff,
          formatv("{0} drops a reference that it has given to {1}", Function,
                  First.Stealer));
    else if (!First.Lender.empty() && !Retains)
      add(FunctionIsOff,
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
    if (const Holder *Kept = destinationOf(First);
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
    case Counted::Operation::Create:
      return Function + " creates the object and never drops its reference";
    case Counted::Operation::Retain:
      return Function + " takes a reference that it never drops";
    case Counted::Operation::Receive:
      return formatv("{0} gets a new reference from {1} and never drops it",
                     Function, First.Callee);
    case Counted::Operation::Release:
      return Function + " drops a reference that it never took";
    case Counted::Operation::HandOver:
      return Function + " gives away a reference that it never took";
    case Counted::Operation::Destroy:
      break;
    }
    llvm_unreachable("a death changes no count");
  }

  void weighOtherObjects() {
    // The runtime keeps no such count for births. The function's releases of
    // the other objects stand in for it.
    bool IsBirth = First.Op == Counted::Operation::Create;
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
    if (IsRepeated)
      return;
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
    if (First.Op == Counted::Operation::HandOver)
      add(IsHandOver);
    if (First.IsRefused ||
        any_of(Object.Latest, [&](const Counted::Step &Step) {
          return isOurs(Step) && Object.countAfter(Step) <= 0;
        }))
      add(IsFirstOrLast);
    // Dropping what it never took is such a function's job.
    if (any_of(ArrayRef<StringRef>({"~", "free", "destroy", "dealloc", "clear",
                                    "finalize", "dispose"}),
               [&](StringRef Word) {
                 return StringRef(Function).contains_insensitive(Word);
               }))
      add(IsTeardown);
  }

  const Counted &Object;
  const Balance &Folded;
  const int Sign;
  SuspectLine &Line;
  const Counted::Site &First;
  const std::string Function;
  bool IsRepeated = false;
  bool IsNeverClean = false;
};

} // namespace

Diagnosis diagnose(const Counted &Object, const Balance &Folded,
                   Imbalance Wrong) {
  using Place = std::pair<std::string, std::string>;
  MapVector<Place, SuspectLine, std::map<Place, unsigned>> Lines;
  for (auto [Index, Site] : enumerate(Object.Sites))
    if (Site.at() && !(Site.IsRefused && Site.Each > 0) &&
        Site.change() * static_cast<int>(Wrong) > 0)
      Lines[{Site.at()->place(), Site.Context}].Sites.push_back(Index);

  Diagnosis Result;
  std::vector<SuspectLine> &Suspects = Result.Suspects;
  for (SuspectLine &Line : make_second_range(Lines)) {
    Judge(Object, Folded, Wrong, Line).run();
    Suspects.push_back(std::move(Line));
  }
  sort(Suspects, [](const SuspectLine &A, const SuspectLine &B) {
    return std::pair(-A.Score, A.Sites[0]) < std::pair(-B.Score, B.Sites[0]);
  });

  auto IsWithin = [&](const SuspectLine &Line, double Margin) {
    return Line.Score + Margin >= Suspects.front().Score;
  };
  auto IsOpen = [&](size_t Index) { return !Folded.isSettled(Index); };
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
  Result.HasEvidence = !Named.empty() && Named.front().Score > 0;
  Suspects = std::move(Named);
  return Result;
}

} // namespace deadbyte
