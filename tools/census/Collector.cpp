#include "tools/census/Collector.h"
#include "tools/census/ExecWatch.h"
#include "tools/census/Mailroom.h"
#include "tools/census/Preloading.h"
#include "tools/census/Saved.h"
#include "tools/census/Supervisor.h"
#include "tools/report/Wording.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace deadbyte {
namespace {

class Collector {
public:
  Collector(const RunRequest &Request, Symbolizer &Symbols)
      : Request(Request), Symbols(Symbols), Outer(findOuterCensus()),
        Records(Symbols, Outer) {}

  Error prepare();
  Expected<Supervisor::Outcome> run();
  Verdict conclude(const Supervisor::Outcome &Ended);

private:
  static Mailbox *findOuterCensus();
  void recordStart();

  const RunRequest &Request;
  Symbolizer &Symbols;
  const InheritedState State;
  Mailbox *const Outer;
  Journal Records;
  Preloading Preload;
  std::unique_ptr<Relay> Output;
  std::unique_ptr<Mailroom> Room;
  bool Watched = false;
};

} // namespace

Mailbox *Collector::findOuterCensus() {
  CensusToken Token = CensusToken::of(0);
  if (uint64_t Bits = 0;
      !Token.isValid() && to_integer(StringRef(getenv(CensusVariable)), Bits))
    Token = CensusToken(Bits);
  Mailbox *Found = Token.isValid() ? Token.attach() : nullptr;
  return Found && Found->isOpen() ? Found : nullptr;
}

void Collector::recordStart() {
  json::Array Patterns;
  for (const std::string &Each : Request.PreloadPatterns)
    Patterns.push_back(validUtf8(Each));
  Records.add(makeRecord(
      "run", json::Object{{"arguments", argumentsOf(Request.Command)},
                          {"policy_path", validUtf8(Request.Rules.Path)},
                          {"policy", Request.Rules.Text},
                          {"preload", std::move(Patterns)},
                          {"output", Request.Rules.readsOutput()}}));
}

Error Collector::prepare() {
  const std::string &Directory = Request.Directory;
  if (!isProcUsable())
    return createStringError("the census needs /proc, mounted for its own pid "
                             "namespace");
  if (!Request.PreloadPatterns.empty())
    if (Error Failure = Preload.enable(Request.PreloadPatterns))
      return Failure;
  if (!Directory.empty()) {
    if (Error Failure = Records.saveIn(Directory))
      return Failure;
    removeVerdict(Directory);
  }
  recordStart();
  if (Error Failure = Mailroom::open(Records, Outer != nullptr).moveInto(Room))
    return Failure;
  Room->token().giveTo(0);
  setenv(CensusVariable, utostr(Room->token().bits()).c_str(), /*replace=*/1);
  if (!Request.Rules.readsOutput())
    return Error::success();
  return Relay::open(Directory.empty() ? ""
                                       : (Directory + "/" + OutputFile).str())
      .moveInto(Output);
}

Expected<Supervisor::Outcome> Collector::run() {
  Mailbox &Box = Room->box();
  Supervisor Keeper(State, Box);
  LaunchReporter Reporter(Box, Room->token());
  Box.Watched = Watched = Outer && Outer->Watched;
  Expected<Child> Command = startChild({Request.Command, State, Output.get(),
                                        Request.WatchExecs, Watched, Reporter});
  if (!Command)
    return Command.takeError();
  Box.Watched = Watched |= Command->Listener >= 0;
  Standby Beside(Command->Listener);
  std::optional<ExecWatch> Watch;
  if (Command->Listener >= 0)
    Watch.emplace(Command->Listener, Reporter);
  return Keeper.wait(
      *Command, Beside,
      std::optional<Supervisor::Seconds>(Request.TimeoutSeconds));
}

Verdict Collector::conclude(const Supervisor::Outcome &Ended) {
  Room->close();
  if (const std::string Why = Output ? Output->finish() : ""; !Why.empty())
    Records.add(makeRecord("torn", json::Object{{"why", Why}}));
  json::Object Done{{"records", Records.count() + 1}, {"watched", Watched}};
  addExit(Done, Ended.End);
  if (!Ended.Stopped.empty())
    Done["stopped"] = Ended.Stopped;
  Records.add(makeRecord("done", std::move(Done)));
  Records.flush();

  Ledger Book =
      parseLedger(Records.text(),
                  Request.Directory.empty() ? "." : Request.Directory, Symbols);
  if (Output)
    Book.OutputPath = Output->path();
  if (!Records.failure().empty())
    Book.Damage.push_back(Records.failure());
  Verdict Given = judge(Book, Request.Rules, Request.Judged);
  if (Outer)
    for (const Verdict::Owned &Each : Given.Ownership)
      postRecord(*Outer, "owned",
                 json::Object{{"process", Each.Process},
                              {"item", Each.Item},
                              {"allowance", Each.Allowance}});
  return Given;
}

Expected<FinishedRun> runUnderCensus(const RunRequest &Request,
                                     Symbolizer &Symbols) {
  Collector Census(Request, Symbols);
  if (Error Failure = Census.prepare())
    return Failure;
  Expected<Supervisor::Outcome> Ended = Census.run();
  if (!Ended)
    return Ended.takeError();
  return FinishedRun{Census.conclude(*Ended), Ended->Interrupted};
}

} // namespace deadbyte
