#include "tools/census/Judge.h"
#include "abi/Abi.h"
#include "tools/census/Owners.h"
#include "tools/census/Work.h"
#include "tools/report/Wording.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/MathExtras.h"
#include "llvm/Support/Path.h"
#include <csignal>

using namespace llvm;

namespace deadbyte {
namespace {

class Judge {
public:
  explicit Judge(const Policy &Rules) : Rules(Rules), Books(Rules) {}

  void hearRun(const Ledger &Book, StringRef Label);
  Verdict conclude(ArrayRef<Ledger> Runs, Extent Judged);

private:
  /// Like problems of many processes are told once.
  struct Repeated {
    size_t Problem;
    uint64_t Others = 0;
  };

  void hearImage(const Image &Accused);
  void hearFinding(const Image &Accused, size_t Index);
  std::string hearEnd(const Image &Accused);
  Owners::Decision findOwner(const Charge &Next, const std::string &Item);
  void demandOwner(const Charge &Next, const std::string &Item, StringRef Rule,
                   const std::string &What);
  void blame(const Image &Accused, StringRef Rule, const std::string &What);
  void remark(const std::string &Text) { Result.Remarks.insert(Text); }
  void checkAccounts(Extent Judged);
  void addCounters(const Work &Done);
  std::string cause(const Work &Done) const;

  const Policy &Rules;
  Owners Books;
  Verdict Result;
  StringMap<Repeated> Repeats;
  /// Stand-ins for the allowances of nested censuses.
  StringMap<Allowance> Nested;
  /// Notes that are only a sentence are shown once, whoever else says them.
  StringSet<> PlainNotes;
  std::string FirstUnowned;
  uint64_t Findings = 0;
  uint64_t Unowned = 0;
  uint64_t Vanished = 0;
  uint64_t LostBytes = 0;
  uint64_t PossiblyLostBytes = 0;
  uint64_t PossiblyLostBlocks = 0;
  uint64_t Status = 0;
};

} // namespace

static std::string nameOf(const Image &Accused) {
  constexpr size_t Most = 200;
  return "pid " + std::to_string(Accused.Who.Pid) + " (" +
         abridged(Accused.Command, Most) + ")";
}

static std::string leaveOutAdvice(const Image &Accused) {
  if (!Accused.Preloaded || Accused.Instrumented)
    return "";
  return sys::path::filename(Accused.Program).str() +
         " was checked only because of --preload; to leave it out, name the "
         "programs to check with --preload=GLOB";
}

void Judge::blame(const Image &Accused, StringRef Rule,
                  const std::string &What) {
  std::vector<Run::Problem> &Problems = Result.Whole.Problems;
  Result.Whole.Processes.back().Failed = true;
  const auto [Entry, IsNew] = Repeats.try_emplace(Accused.Program + '\0' + What,
                                                  Repeated{Problems.size()});
  if (IsNew)
    Problems.push_back({Rule.str(), nameOf(Accused) + " " + What});
  else
    ++Entry->second.Others;
}

Owners::Decision Judge::findOwner(const Charge &Next, const std::string &Item) {
  Owners::Decision Made = Books.assign(Next);
  const auto Within = Next.Against.OwnedWithin.find(Item);
  if (!Made.Owner && Within != Next.Against.OwnedWithin.end()) {
    Allowance &StandIn = Nested[Within->second];
    StandIn.Name = Within->second;
    StandIn.Reason = "the policy of a nested census owns it";
    Made = {&StandIn, ""};
  }
  if (Made.Owner)
    Result.Ownership.push_back({Next.Against.Number, Item, Made.Owner->Name});
  return Made;
}

void Judge::demandOwner(const Charge &Next, const std::string &Item,
                        StringRef Rule, const std::string &What) {
  const Owners::Decision Made = findOwner(Next, Item);
  if (Made.Owner)
    return;
  Books.suggestFor(Next);
  std::string Message = What;
  for (const std::string &Each : {Made.Refusal, leaveOutAdvice(Next.Against)})
    if (!Each.empty())
      Message += "; " + Each;
  blame(Next.Against, Rule, Message);
}

void Judge::hearFinding(const Image &Accused, size_t Index) {
  Finding Found = Accused.Findings[Index];
  const Charge Next{.Against = Accused,
                    .Found = &Found,
                    .IsCrash = Found.Kind == nameOf(Kind::Crash)};
  const Owners::Decision Made =
      findOwner(Next, "finding " + std::to_string(Index));
  if (Next.isPossibleLeak()) {
    PossiblyLostBytes = SaturatingAdd(PossiblyLostBytes, Next.bytes());
    PossiblyLostBlocks = SaturatingAdd(PossiblyLostBlocks, Next.count());
    if (!Made.Owner && !Rules.OwnPossibleLeaks)
      return;
  } else {
    LostBytes = SaturatingAdd(LostBytes, Next.bytes());
  }
  ++Findings;
  if (Made.Owner) {
    Result.Whole.add(std::move(Found), Made.Owner->Name).OwnerReason =
        Made.Owner->Reason;
    return;
  }
  if (Unowned++ == 0)
    FirstUnowned = Found.Kind + " in " + nameOf(Accused);
  Result.Whole.Processes.back().Failed = true;
  Books.suggestFor(Next);
  Found.Notes.push_back("no allowance owns this " + Found.Kind + " in " +
                        nameOf(Accused));
  for (const std::string &Each : {Made.Refusal, leaveOutAdvice(Accused)})
    if (!Each.empty())
      Found.Notes.push_back(Each);
  if (!Found.MissingSymbols.empty() &&
      any_of(Rules.Allowances,
             [](const Allowance &Each) { return !Each.Tool; }))
    Found.Notes.emplace_back("allowances by stack cannot match the functions "
                             "and lines that have no symbols here");
  Result.Whole.add(std::move(Found));
}

static bool isCrashSignal(uint64_t Signal) {
  return is_contained(
      {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP, SIGSYS},
      static_cast<int>(Signal));
}

/// Returns the outcome, for the process tree.
std::string Judge::hearEnd(const Image &Accused) {
  const Exit &End = Accused.End;
  // The runtime reports a crash, so a death of unknown cause counts as a kill.
  const Charge Death{.Against = Accused,
                     .IsCrash = isCrashSignal(End.Signal),
                     .IsKill = !isCrashSignal(End.Signal)};
  if (Accused.State == Image::Phase::Survived) {
    blame(Accused, "survivor", "was still running, and was killed");
    return "survived";
  }
  if (Accused.Awaited && !Accused.isChecked()) {
    demandOwner(Death, "death", "missing-record",
                "should have been checked, but never reported its start" +
                    (End.str().empty() ? "" : ": it " + End.str()));
    return "never reported";
  }
  if (Accused.State == Image::Phase::HandedOver)
    return "exec";
  // A crash is the report of this death.
  const bool Explained = any_of(Accused.Findings, [&](const Finding &Each) {
    return Each.Pid == Accused.Who.Pid && Each.Kind == nameOf(Kind::Crash);
  });
  if (!Accused.isChecked() || Explained)
    return End.str();
  if (Accused.State == Image::Phase::Ended) {
    if (End.Signal != 0)
      demandOwner(Death, "death", "died", End.str());
    return End.str();
  }
  ++Vanished;
  demandOwner(Death, "death", "vanished",
              "vanished without finishing its report: " +
                  (End.str().empty() ? "it was killed, or left by a raw "
                                       "system call"
                                     : "it " + End.str()));
  return End.str().empty() ? "vanished" : "vanished, " + End.str();
}

void Judge::hearImage(const Image &Accused) {
  for (size_t Index = 0; Index < Accused.Findings.size(); ++Index)
    hearFinding(Accused, Index);
  StringSet<> Heard;
  for (const Image::SwitchedOff &Each : Accused.Off)
    if (Heard.insert(Each.Check).second)
      demandOwner({.Against = Accused, .Off = Each.Check}, "off " + Each.Check,
                  "check-off",
                  "was not fully checked (" + Each.Check + "): " + Each.Why);
  if (Accused.FindingsClaimed != Accused.FindingsAtClaim)
    blame(Accused, "accounting",
          "counted " + counted(Accused.FindingsClaimed, "finding") +
              ", but the records have " +
              std::to_string(Accused.FindingsAtClaim));
  if (Accused.Demoted)
    remark(Accused.Program + " ran without its setuid or setgid privileges; "
                             "pass --no-watch if it needs them");
  if (Accused.BeyondPreload && !Accused.isChecked())
    remark("--preload cannot check " + Accused.Program +
           ", which is static, setuid or built for another C library");
  std::string Outcome = hearEnd(Accused);
  Result.Whole.Processes.back().Outcome = std::move(Outcome);
}

void Judge::hearRun(const Ledger &Book, StringRef Label) {
  Run &Whole = Result.Whole;
  if (Whole.Command.empty())
    Whole.Command = Book.Command;
  for (const std::string &Each : Book.Damage)
    Whole.Problems.push_back({"torn-record", Each});
  if (!Book.Stopped.empty())
    Whole.Problems.push_back({"cut-short", Label.str() + Book.Stopped});
  for (const Finding &Each : Book.Notes)
    if (Each.Block || !Each.At.Frames.empty() ||
        PlainNotes.insert(Each.Headline).second)
      Whole.add(Each);
  const size_t Base = Whole.Processes.size();
  for (const Image &Each : Book.Images) {
    Run::Process &Shown = Whole.Processes.emplace_back();
    Shown.Pid = Each.Who.Pid;
    if (Each.Parent)
      Shown.Parent = Base + *Each.Parent;
    Shown.Command = Each.Command;
    Shown.Checked = Each.isChecked();
    hearImage(Each);
  }
  if (Book.End.Signal != 0 || Book.End.Status.value_or(0) != 0) {
    Status = Book.End.Status.value_or(128 + Book.End.Signal);
    Whole.Problems.push_back(
        {"command-failed", Label.str() + "the command " + Book.End.str()});
  }
  if (!Book.Watched)
    remark(Label.str() + "execs were not watched, so unchecked programs "
                         "may be missing from the list");
}

void Judge::checkAccounts(Extent Judged) {
  for (const Owners::Account &Each : Books.accounts()) {
    const Allowance &Terms = *Each.Terms;
    const std::string Name = Terms.Origin + ": allowance '" + Terms.Name + "' ";
    if (!Each.Matched && !Terms.Optional && Judged == Extent::Whole)
      Result.Whole.Problems.push_back(
          {"stale-allowance", Name + "is stale: it matched nothing; remove "
                                     "it, or mark it optional: true"});
    if (!Each.isOverCap())
      continue;
    const bool ByCount = Each.Count > Terms.MaxCount;
    Result.Whole.Problems.push_back(
        {"over-cap",
         Name + "has " + (ByCount ? "max_count " : "max_bytes ") +
             std::to_string(ByCount ? Terms.MaxCount : Terms.MaxBytes) +
             ", and the run needs " +
             std::to_string(ByCount ? Each.Count : Each.Bytes)});
  }
}

/// Keeps a user's name from breaking the line of key=number pairs.
static std::string keyFor(StringRef Prefix, std::string Name) {
  std::ranges::replace_if(
      Name, [](char C) { return isASCII(C) && !isAlnum(C) && C != '-'; }, '_');
  return Prefix.str() + printable(Name);
}

void Judge::addCounters(const Work &Done) {
  Run &Whole = Result.Whole;
  Whole.Counters = {{"pids", Done.CheckedProcesses},
                    {"unchecked", Done.UncheckedProcesses},
                    {"allocations", Done.Allocations},
                    {"findings", Findings},
                    {"unowned", Unowned},
                    {"lost_bytes", LostBytes},
                    {"possibly_lost_blocks", PossiblyLostBlocks},
                    {"possibly_lost_bytes", PossiblyLostBytes},
                    {"vanished", Vanished},
                    {"problems", Whole.Problems.size()},
                    {"status", Status}};
  for (const auto &[Name, Amount] : Done.Counters)
    Whole.Counters.emplace_back(keyFor("count_", Name), Amount);
  for (const Owners::Account &Each : Books.accounts())
    Whole.Counters.emplace_back(keyFor("allowed_", Each.Terms->Name),
                                Each.Count);
}

std::string Judge::cause(const Work &Done) const {
  const std::vector<Run::Problem> &Problems = Result.Whole.Problems;
  if (Result.Whole.Passed)
    return counted(Done.CheckedProcesses, "process") + " checked, " +
           (Findings ? counted(Findings, "finding") + ", all owned"
                     : "no findings");
  SmallVector<std::string> Causes;
  if (Unowned != 0)
    Causes.push_back(counted(Unowned, "finding") + " without an owner, " +
                     (Unowned == 1 ? "" : "first ") + "the " + FirstUnowned);
  StringSet<> Seen;
  for (const Run::Problem &Each : Problems)
    if (Each.Rule == "command-failed")
      Causes.push_back(Each.Message);
    else if (Seen.insert(Each.Rule).second)
      Causes.push_back(Each.Rule);
  return join(Causes, "; ");
}

Verdict Judge::conclude(ArrayRef<Ledger> Runs, Extent Judged) {
  Run &Whole = Result.Whole;
  for (const auto &[Key, Each] : Repeats)
    if (Each.Others != 0)
      Whole.Problems[Each.Problem].Message +=
          " (as did " + counted(Each.Others, "other process") +
          " of that program)";
  checkAccounts(Judged);
  const Work Done = auditWork(Runs, Rules, Judged, Whole.Problems);
  Whole.PossibleLeaksFail = Rules.OwnPossibleLeaks;
  Whole.Passed = Unowned == 0 && Whole.Problems.empty();
  Whole.Cause = cause(Done);
  addCounters(Done);
  Result.Suggestions = Books.suggestions();
  return std::move(Result);
}

void Verdict::overrule(std::string Rule, std::string Message) {
  Whole.Cause =
      std::exchange(Whole.Passed, false) ? Rule : Whole.Cause + "; " + Rule;
  Whole.Problems.push_back({std::move(Rule), std::move(Message)});
}

Verdict judge(ArrayRef<Ledger> Runs, const Policy &Rules, Extent Judged) {
  Judge Court(Rules);
  for (const Ledger &Book : Runs)
    Court.hearRun(Book, Runs.size() > 1 ? Book.Origin + ": " : "");
  return Court.conclude(Runs, Judged);
}

} // namespace deadbyte
