// `deadbyte run` runs a command and gives one verdict on all its processes.
#include "abi/Preload.h"
#include "tools/census/Collector.h"
#include "tools/census/Saved.h"
#include "tools/report/Writers.h"
#include "tools/support/Command.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include <cmath>
#include <csignal>
#include <unistd.h>

using namespace llvm;
using namespace deadbyte;

static Expected<int> runCensus();

static Command Census(
    "run", "Run a command, and give one verdict on all its processes",
    R"(  deadbyte run -- ctest                          judge every process of the tests
  deadbyte run --policy ci.yaml -- make check    own known findings, demand work
  deadbyte run --out out --timeout 20m -- ctest  keep records, JUnit and SARIF
  deadbyte run --preload=python3 -- pytest       check a program with no rebuild
)",
    runCensus, /*TakesCommand=*/true);

static cl::opt<std::string> Program(cl::Positional, cl::sub(Census),
                                    cl::desc("-- COMMAND"));
static cl::list<std::string> Arguments(cl::ConsumeAfter, cl::sub(Census),
                                       cl::desc("[ARGUMENT...]"));
static cl::opt<std::string>
    PolicyFile("policy", cl::sub(Census), cl::value_desc("file"),
               cl::desc("What to tolerate and what to demand, in YAML"));
static cl::list<std::string>
    Preload("preload", cl::sub(Census), cl::ValueOptional,
            cl::value_desc("glob"),
            cl::desc("Put uninstrumented programs on the debug heap: all of "
                     "them, or those named; repeatable"));
static cl::opt<std::string>
    Directory("out", cl::sub(Census), cl::value_desc("dir"),
              cl::desc("Keep the records, and the verdict as JSON, JUnit XML, "
                       "SARIF and HTML"));
static cl::opt<std::string>
    Timeout("timeout", cl::sub(Census), cl::value_desc("time"),
            cl::desc("Fail, and kill what is left, this long after the start: "
                     "90, 90s, 20m or 2h"));
static cl::opt<bool>
    Shard("shard", cl::sub(Census),
          cl::desc("This is a part of the tests: leave minimums and stale "
                   "allowances to `deadbyte report`"));
static cl::opt<bool>
    Suggest("suggest", cl::sub(Census),
            cl::desc("Print the allowances that would own what has no owner"));
static cl::opt<bool>
    NoWatch("no-watch", cl::sub(Census),
            cl::desc("Do not watch execs: setuid programs keep their "
                     "privileges, but fewer unchecked programs are listed"));

static Expected<double> parseTimeout(StringRef Text) {
  const StringRef Number = Text.rtrim("smh");
  const double Unit = StringSwitch<double>(Text.drop_front(Number.size()))
                          .Case("", 1)
                          .Case("s", 1)
                          .Case("m", 60)
                          .Case("h", 3600)
                          .Default(0);
  double Amount = 0;
  if (!to_float(Number, Amount) || !std::isfinite(Amount) || Amount * Unit <= 0)
    return createStringError("--timeout needs a time above 0, such as 90, "
                             "90s, 20m or 2h, not '" +
                             Text + "'");
  return Amount * Unit;
}

static Expected<RunRequest> readRequest() {
  RunRequest Request;
  if (Program.getNumOccurrences()) {
    Request.Command.push_back(Program);
    append_range(Request.Command, Arguments);
    append_range(Request.Command, Census.Verbatim);
  } else if (!Census.Verbatim.empty()) {
    append_range(Request.Command, Census.Verbatim.drop_front());
  }
  if (Request.Command.empty())
    return createStringError(
        "name the command to run, as in: deadbyte run -- make test");
  // An unset shell variable must not switch an option off.
  for (const cl::opt<std::string> *Each : {&PolicyFile, &Directory})
    if (Each->getNumOccurrences() && Each->empty())
      return createStringError("--" + Each->ArgStr + " needs a path");
  if (!PolicyFile.empty())
    if (Error Failure = readPolicy(PolicyFile).moveInto(Request.Rules))
      return Failure;
  if (Timeout.getNumOccurrences())
    if (Error Failure = parseTimeout(Timeout).moveInto(Request.TimeoutSeconds))
      return Failure;
  for (StringRef Pattern : Preload) {
    Pattern.consume_front("./");
    Request.PreloadPatterns.emplace_back(Pattern.empty() ? EveryProgram
                                                         : Pattern);
  }
  Request.Judged = Shard ? Extent::Shard : Extent::Whole;
  Request.Directory = Directory;
  Request.WatchExecs = !NoWatch;
  return Request;
}

/// A shell stops its script or loop only if its child dies of the Ctrl-C.
static void dieOfInterrupt() {
  sigset_t Interrupt;
  sigemptyset(&Interrupt);
  sigaddset(&Interrupt, SIGINT);
  raise(SIGINT);
  sigprocmask(SIG_UNBLOCK, &Interrupt, nullptr);
}

static Expected<int> runCensus() {
  Expected<RunRequest> Request = readRequest();
  if (!Request)
    return Request.takeError();
  Symbolizer Symbols;
  Expected<FinishedRun> Finished = runUnderCensus(*Request, Symbols);
  if (!Finished)
    return Finished.takeError();
  Verdict &Given = Finished->Given;
  if (!Directory.empty())
    if (Error Failure = saveVerdict(Directory, Given, Symbols))
      Given.overrule("not-saved", toString(std::move(Failure)));

  raw_fd_ostream OS(STDERR_FILENO, /*shouldClose=*/false);
  OS << '\n';
  printVerdict(OS, Given,
               {.Color = wantsColor(STDERR_FILENO), .Suggest = Suggest});
  OS.flush();
  OS.clear_error();
  if (Finished->Interrupted)
    dieOfInterrupt();
  return Given.Whole.Passed ? 0 : CensusFailedStatus;
}
