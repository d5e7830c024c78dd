#include "tools/census/Ledger.h"
#include "abi/Preload.h"
#include "common/CheckNames.h"
#include "tools/census/ExecWatch.h"
#include "tools/report/Fields.h"
#include "tools/report/Wording.h"
#include "tools/support/ShellWords.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/MathExtras.h"
#include <cstring>
#include <unordered_map>

using namespace llvm;

namespace deadbyte {

std::string Exit::str() const {
  if (Signal == 0)
    return Status ? "exited " + std::to_string(*Status) : "";
  const char *Name = sigabbrev_np(static_cast<int>(Signal));
  return Name ? std::string("died of SIG") + Name
              : "died of signal " + std::to_string(Signal);
}

bool Identity::mayBe(const Identity &Other) const {
  const auto Agree = [](uint64_t A, uint64_t B) { return !A || !B || A == B; };
  return Pid == Other.Pid && Agree(Namespace, Other.Namespace) &&
         Agree(Birth, Other.Birth);
}

static uint64_t numberIn(Fields &In, StringRef Key) {
  In.require(Key);
  return In.number(Key).value_or(0);
}

static std::string textIn(Fields &In, StringRef Key) {
  In.require(Key);
  return In.text(Key);
}

static Identity identityIn(Fields &In) {
  return {numberIn(In, "pid"), In.number("namespace").value_or(0),
          In.number("birth").value_or(0)};
}

static Exit exitIn(Fields &In) {
  return {In.number("status"), In.number("signal").value_or(0)};
}

/// The arguments on one line, quoted where a shell would need it.
static std::string commandIn(Fields &In) {
  const std::vector<std::string> Words = In.texts("arguments");
  const std::string Line = printable(join(map_range(Words, shellQuoted), " "));
  return Line.empty() ? printable(In.text("program")) : Line;
}

static void readProgram(Fields &In, Image &Into) {
  Into.Program = textIn(In, "program");
  // The kernel's mark on a file that has lost its name.
  Into.Program = StringRef(Into.Program).rsplit(" (deleted)").first.str();
  Into.Command = commandIn(In);
  const std::vector<std::string> Words = In.texts("arguments");
  Into.CalledAs = Words.empty() ? "" : Words.front();
  // An exec of a descriptor has no path.
  if (Into.Program.empty())
    Into.Program = Into.CalledAs;
}

static bool names(const std::string &Pattern, const Image &Subject) {
  return namesProgram(Pattern.c_str(), Subject.Program.c_str(),
                      Subject.CalledAs.c_str());
}

namespace {

class Bookkeeper {
public:
  Bookkeeper(StringRef Directory, Symbolizer &Symbols) : Symbols(Symbols) {
    Book.Origin = Directory;
  }
  void operator()(Expected<Record> Next);
  Ledger close();

private:
  Error add(const Record &Next);
  void onRun(Fields &In);
  void onDone(Fields &In);
  void onLaunch(Fields &In);
  void onStart(Fields &In);
  void onFork(Fields &In);
  void onReaped(Fields &In);
  void onSurvivor(Fields &In);
  void onTorn(Fields &In);
  Error addToImage(const Record &Next, Fields &In);
  void onModule(Image &Sender, Fields &In);

  std::optional<size_t> latest(const Identity &Who) const;
  size_t addImage(Fields &In);
  void number(size_t Index, Fields &In);

  Ledger Book;
  Symbolizer &Symbols;
  std::unordered_map<uint64_t, std::vector<size_t>> ByPid;
  std::unordered_map<uint64_t, size_t> ByNumber;
  /// The programs that images said they would exec, until those are seen.
  std::map<size_t, Image> Announced;
  StringSet<> RuleTexts;
  uint64_t Records = 0;
  bool Begun = false;
  bool Done = false;
};

} // namespace

std::optional<size_t> Bookkeeper::latest(const Identity &Who) const {
  const auto Found = ByPid.find(Who.Pid);
  if (Found != ByPid.end())
    for (const size_t Index : reverse(Found->second))
      if (Book.Images[Index].Who.mayBe(Who))
        return Index;
  return std::nullopt;
}

/// A process that is already known has handed over to the new image.
size_t Bookkeeper::addImage(Fields &In) {
  const size_t Index = Book.Images.size();
  Image Added;
  Added.Who = identityIn(In);
  Added.First = Index;
  const std::optional<size_t> Before = latest(Added.Who);
  if (Before && Book.Images[*Before].State != Image::Phase::Ended &&
      !In.value("parent")) {
    Book.Images[*Before].State = Image::Phase::HandedOver;
    Announced.erase(*Before);
    Added.Parent = Before;
    Added.First = Book.Images[*Before].First;
  }
  for (const uint64_t Pid : In.numbers("ancestors"))
    if (!Added.Parent)
      Added.Parent = latest({Pid, Added.Who.Namespace});
  ByPid[Added.Who.Pid].push_back(Index);
  Book.Images.push_back(std::move(Added));
  return Index;
}

void Bookkeeper::number(size_t Index, Fields &In) {
  const auto Number = numberIn(In, "process");
  if (Number == 0 || !ByNumber.emplace(Number, Index).second)
    In.fail("process", "is not a new number");
  Book.Images[Index].Number = Number;
}

void Bookkeeper::onRun(Fields &In) {
  if (std::exchange(Begun, true))
    In.fail("type", "starts a second run");
  Book.Command = commandIn(In);
  Book.PolicyPath = In.text("policy_path");
  Book.PolicyText = In.text("policy");
  for (const std::string &Pattern : In.texts("preload"))
    Book.PreloadPatterns[Pattern] = false;
  if (In.flag("output").value_or(false))
    Book.OutputPath = (Book.Origin + "/" + OutputFile).str();
}

void Bookkeeper::onDone(Fields &In) {
  Done = true;
  Book.End = exitIn(In);
  Book.Watched = In.flag("watched").value_or(false);
  Book.Stopped = In.text("stopped");
  if (!Book.End.Status && !Book.End.Signal && Book.Stopped.empty())
    In.require("status");
  const auto Written = numberIn(In, "records");
  if (Written != Records)
    Book.Damage.push_back(Book.Origin + ": " + std::to_string(Written) +
                          " records were written, but " +
                          std::to_string(Records) + " were read");
}

void Bookkeeper::onLaunch(Fields &In) {
  Image Seen;
  readProgram(In, Seen);
  const bool Exiting = In.flag("exiting").value_or(false);
  // A program starts itself again to take a preload, or exits as a loader
  // would.
  if (const std::optional<size_t> Before = latest(identityIn(In))) {
    const Image &Known = Book.Images[*Before];
    if (Known.isChecked() ? Exiting && Known.State != Image::Phase::HandedOver
                          : Known.Program == Seen.Program &&
                                (Exiting || Known.Command == Seen.Command))
      return;
  }
  Image &Added = Book.Images[addImage(In)];
  readProgram(In, Added);
  const std::optional<bool> Preloadable = In.flag("preloadable");
  const bool Named =
      any_of(make_first_range(Book.PreloadPatterns),
             [&](const std::string &Each) { return names(Each, Added); });
  Added.Preloaded = Named && Preloadable == true;
  Added.Awaited = In.flag("instrumented").value_or(false) || Added.Preloaded;
  Added.BeyondPreload = Named && Preloadable == false;
  if (Exiting)
    Added.End.Status = LoaderFailure;
  Added.Demoted = In.flag("demoted").value_or(false);
}

void Bookkeeper::onStart(Fields &In) {
  std::optional<size_t> Index = latest(identityIn(In));
  if (!Index || Book.Images[*Index].isChecked() ||
      Book.Images[*Index].State != Image::Phase::Running)
    Index = addImage(In);
  number(*Index, In);
  Image &Started = Book.Images[*Index];
  readProgram(In, Started);
  Started.Preloaded = In.flag("preloaded").value_or(false);
  for (auto &[Pattern, Used] : Book.PreloadPatterns)
    Used |= names(Pattern, Started);
}

void Bookkeeper::onFork(Fields &In) {
  const auto Found = ByNumber.find(numberIn(In, "parent"));
  if (Found == ByNumber.end())
    return In.fail("parent", "names a process that never started");
  const size_t From = Found->second;
  const size_t Index = addImage(In);
  number(Index, In);
  Image &Child = Book.Images[Index];
  const Image &Parent = Book.Images[From];
  Child.Parent = From;
  Child.Program = Parent.Program;
  Child.Command = Parent.Command;
  Child.Instrumented = Parent.Instrumented;
  Child.Preloaded = Parent.Preloaded;
}

void Bookkeeper::onReaped(Fields &In) {
  std::optional<size_t> Index = latest(identityIn(In));
  if (Index && Announced.contains(*Index)) {
    Announced[*Index].End = exitIn(In);
    return;
  }
  // Where execs are not watched, the name of the dead is all that is known.
  const auto Name = In.text("name");
  if (!Name.empty() && (!Index || !Book.Images[*Index].isChecked()) &&
      !(Index && StringRef(Book.Images[*Index].Program).contains(Name))) {
    Index = addImage(In);
    Book.Images[*Index].Program = Book.Images[*Index].Command = Name;
  }
  if (Index && Book.Images[*Index].State == Image::Phase::Running)
    Book.Images[*Index].End = exitIn(In);
}

void Bookkeeper::onSurvivor(Fields &In) {
  std::optional<size_t> Index = latest(identityIn(In));
  if (!Index || Book.Images[*Index].State == Image::Phase::HandedOver) {
    Index = addImage(In);
    readProgram(In, Book.Images[*Index]);
  }
  Book.Images[*Index].State = Image::Phase::Survived;
}

void Bookkeeper::onTorn(Fields &In) {
  const auto Sender = ByNumber.find(In.number("process").value_or(0));
  if (Sender == ByNumber.end())
    Book.Damage.push_back(textIn(In, "why"));
  else
    Book.Images[Sender->second].Off.push_back(
        {"torn_record", textIn(In, "why")});
}

void Bookkeeper::onModule(Image &Sender, Fields &In) {
  Sender.Instrumented = true;
  for (const StringRef Name : namesOfChecks(~numberIn(In, "checks")))
    Sender.Off.push_back(
        {Name.str(),
         "some of its code was built with checks= and without " + Name.str()});
  const auto Text = In.text("rules");
  if (!RuleTexts.insert(Text).second)
    return;
  for (const StringRef Line : split(Text, '\n')) {
    const auto [Tag, Rule] = Line.split('\t');
    if (Tag != "rule" && Tag != "matched" && Tag != "macro")
      continue;
    const auto [Place, Name] = Rule.split('\t');
    RuleUse &Use = Book.Rules[{Place.str(), Name.str()}];
    Use.Matched |= Tag == "matched";
    Use.IsMacro |= Tag == "macro";
  }
}

/// Skips the types that it has no use for, or does not know.
Error Bookkeeper::addToImage(const Record &Next, Fields &In) {
  if (!In.value("process") && Next.Type != "finding")
    return Error::success();
  const auto Found = ByNumber.find(numberIn(In, "process"));
  if (Found == ByNumber.end())
    return Next.error("the record of its process's start is missing");
  const size_t Index = Found->second;
  Image &Sender = Book.Images[Index];
  const StringRef Type = Next.Type;
  if (Type == "finding" || Type == "note") {
    Expected<Finding> Read = readFinding(Next, Symbols);
    if (!Read)
      return Read.takeError();
    (Read->isNote() ? Book.Notes : Sender.Findings).push_back(std::move(*Read));
  } else if (Type == "module") {
    onModule(Sender, In);
  } else if (Type == "off") {
    Sender.Off.push_back({textIn(In, "check"), textIn(In, "why")});
  } else if (Type == "counter") {
    uint64_t &Total = Book.Counters[textIn(In, "name")];
    Total = SaturatingAdd(Total, numberIn(In, "amount"));
  } else if (Type == "owned") {
    Sender.OwnedWithin[textIn(In, "item")] = textIn(In, "allowance");
  } else if (Type == "exec-failed" &&
             Sender.State == Image::Phase::HandedOver) {
    Sender.State = Image::Phase::Running;
    Announced.erase(Index);
  } else if (Type == "end" || Type == "exec") {
    Sender.Allocations = numberIn(In, "allocations");
    Sender.FindingsClaimed = numberIn(In, "findings");
    // A child of vfork or clone reports under its parent's number, uncounted.
    Sender.FindingsAtClaim =
        count_if(Sender.Findings, [&](const Finding &Each) {
          return Each.Pid == Sender.Who.Pid;
        });
    if (Sender.State == Image::Phase::Survived)
      return Error::success();
    Sender.State =
        Type == "end" ? Image::Phase::Ended : Image::Phase::HandedOver;
    Sender.End = exitIn(In);
    if (Type == "exec")
      readProgram(In, Announced[Index]);
  }
  return Error::success();
}

Error Bookkeeper::add(const Record &Next) {
  if (Done)
    return Next.error("a record follows the end of the run");
  ++Records;
  using Handler = void (Bookkeeper::*)(Fields &);
  const Handler Handle = StringSwitch<Handler>(Next.Type)
                             .Case("run", &Bookkeeper::onRun)
                             .Case("done", &Bookkeeper::onDone)
                             .Case("launch", &Bookkeeper::onLaunch)
                             .Case("start", &Bookkeeper::onStart)
                             .Case("fork", &Bookkeeper::onFork)
                             .Case("reaped", &Bookkeeper::onReaped)
                             .Case("survivor", &Bookkeeper::onSurvivor)
                             .Case("torn", &Bookkeeper::onTorn)
                             .Default(nullptr);
  std::string Amiss;
  Fields In(Next.Fields, Amiss);
  if (Handle)
    (this->*Handle)(In);
  else if (Error Failure = addToImage(Next, In))
    return Failure;
  return Amiss.empty() ? Error::success() : Next.error(Amiss);
}

void Bookkeeper::operator()(Expected<Record> Next) {
  if (Error Damage = Next ? add(*Next) : Next.takeError())
    Book.Damage.push_back(toString(std::move(Damage)));
}

Ledger Bookkeeper::close() {
  for (auto &[Index, Successor] : Announced) {
    Successor.Who = Book.Images[Index].Who;
    Successor.Parent = Index;
    Successor.First = Book.Images[Index].First;
    Book.Images.push_back(std::move(Successor));
  }
  if (!Begun || !Done)
    Book.Damage.push_back(Book.Origin + ": the record of the run's " +
                          (Begun ? "end" : "start") + " is missing");
  return std::move(Book);
}

Ledger parseLedger(StringRef Records, StringRef Directory,
                   Symbolizer &Symbols) {
  Bookkeeper Keeper(Directory, Symbols);
  parseRecords(Records, RecordsFile, Keeper);
  return Keeper.close();
}

Expected<Ledger> readLedger(StringRef Directory, Symbolizer &Symbols) {
  Bookkeeper Keeper(Directory, Symbols);
  if (Error Failure =
          readRecords((Directory + "/" + RecordsFile).str(), Keeper))
    return Failure;
  return Keeper.close();
}

} // namespace deadbyte
