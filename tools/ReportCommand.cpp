// `deadbyte report` renders the records in logs, or judges saved runs again.
#include "tools/census/Saved.h"
#include "tools/report/Live.h"
#include "tools/report/Logs.h"
#include "tools/report/Wording.h"
#include "tools/report/Writers.h"
#include "tools/support/Command.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include <unistd.h>

using namespace llvm;
using namespace deadbyte;

static Expected<int> runReport();

static Command Report(
    "report", "Render the records in logs, or judge saved runs again",
    R"(  deadbyte report saved.log                    the reports that a log holds
  deadbyte report --symbols app.debug saved.log  lines for a stripped program
  deadbyte report serial.log firmware.elf      a log from bare metal
  deadbyte report --html=run.html out          a page for `run --out out`
  deadbyte report --policy new.yaml out1 out2  judge shards together
)",
    runReport);

static cl::list<std::string>
    Inputs(cl::Positional, cl::sub(Report),
           cl::desc("[LOG... [ELF] | DIR...] (standard input if none)"));
static cl::opt<std::string>
    ProgramFile("elf", cl::sub(Report), cl::value_desc("file"),
                cl::desc("The program that wrote the log"));
static cl::list<std::string> SymbolPaths(
    "symbols", cl::sub(Report), cl::value_desc("path"),
    cl::desc("A file with debug information, or a folder to search for them"));
static cl::opt<std::string>
    PolicyFile("policy", cl::sub(Report), cl::value_desc("file"),
               cl::desc("Judge saved runs under this policy, not their own"));
static cl::opt<bool>
    Suggest("suggest", cl::sub(Report),
            cl::desc("Print the allowances that would own what has no owner"));
static cl::opt<bool> AllFrames("all-frames", cl::sub(Report),
                               cl::desc("Do not fold library frames"));
static cl::opt<std::string> Live("live", cl::sub(Report), cl::ReallyHidden);

namespace {

/// An option that asks for one form of output, in a file or on standard output.
struct Format : cl::opt<std::string> {
  using Writer = void (*)(raw_ostream &, const Run &);

  Format(StringRef Name, StringRef Help, StringRef Extension, Writer Write)
      : opt(Name, cl::sub(Report), cl::ValueOptional, cl::value_desc("file"),
            cl::desc(Help)),
        Extension(Extension), Write(Write) {}

  StringRef Extension;
  Writer Write;
  /// Its file is among the positional arguments.
  bool IsNextWord = false;
};

} // namespace

static Format Formats[] = {
    {"html", "Write one self-contained page", ".html", writeHtml},
    {"json", "Write JSON", ".json", writeJson},
    {"junit", "Write JUnit XML", ".xml", writeJUnit},
    {"sarif", "Write SARIF 2.1.0", ".sarif", writeSarif}};

static bool holdsRecords(StringRef Path) {
  bool Found = false;
  consumeError(readRecords(Path, [&](Expected<Record> Each) {
    Found = true;
    consumeError(Each.takeError());
  }));
  return Found;
}

/// Takes `--html page.html` for `--html=page.html`. The name must suit the
/// format and the file hold no records, so that no log is ever written over.
static bool claimAsOutput(StringRef Path, unsigned Position) {
  for (Format &Each : Formats) {
    if (Each.getNumOccurrences() && Each.empty() &&
        Each.getPosition() + 1 == Position && Path.ends_with(Each.Extension) &&
        !holdsRecords(Path)) {
      Each.setValue(Path.str());
      Each.IsNextWord = true;
      return true;
    }
  }
  return false;
}

/// Tells logs from the folders of saved runs, and offers ELF files as symbols.
static Error sortInputs(Symbolizer &Symbols, std::vector<std::string> &Logs,
                        std::vector<std::string> &Folders) {
  for (auto [Index, Path] : enumerate(Inputs)) {
    if (sys::fs::is_directory(Path))
      Folders.push_back(Path);
    else if (!isLinkedElf(Path)) {
      if (!claimAsOutput(Path, Inputs.getPosition(Index)))
        Logs.push_back(Path);
    } else if (ProgramFile.empty() &&
               !sys::path::filename(Path).contains(".so"))
      ProgramFile = Path;
    else
      SymbolPaths.push_back(Path);
  }
  if (!ProgramFile.empty())
    if (Error Failed = Symbols.setProgram(ProgramFile))
      return Failed;
  for (const std::string &Path : SymbolPaths)
    if (Error Failed = Symbols.addSymbols(Path))
      return Failed;

  if (!Folders.empty() && !Logs.empty())
    return createStringError(Logs.front() + " is not the folder of a saved " +
                             "run, as " + Folders.front() + " is");
  if (!Folders.empty())
    return Error::success();
  if (!PolicyFile.empty())
    return createStringError("--policy needs the folder of a saved run");
  if (Logs.empty() && isatty(STDIN_FILENO))
    return createStringError("name a log or the folder of a saved run");
  if (Logs.empty())
    Logs.emplace_back("-");
  return Error::success();
}

/// Returns whether standard output is taken.
static Expected<bool> writeFormats(const Run &Whole) {
  auto UsesStdout = [](const Format &Each) {
    return Each.getNumOccurrences() && (Each.empty() || Each == "-");
  };
  if (count_if(Formats, UsesStdout) > 1)
    return createStringError(
        "only one format can go to standard output; name a file for the "
        "others, as in --html=run.html");
  for (const Format &Each : Formats)
    for (const std::string &Input : Inputs)
      if (!Each.IsNextWord && sys::fs::equivalent(Each, Input))
        return createStringError(Each + " is also an input");
  for (const Format &Each : Formats) {
    if (!Each.getNumOccurrences())
      continue;
    if (Error Failed = writeToOutput(Each.empty() ? "-" : StringRef(Each),
                                     [&](raw_ostream &OS) {
                                       Each.Write(OS, Whole);
                                       return Error::success();
                                     }))
      return Failed;
  }
  return any_of(Formats, UsesStdout);
}

static Expected<int> judgeAgain(ArrayRef<std::string> Folders,
                                Symbolizer &Symbols) {
  Expected<Verdict> Given = judgeSavedRuns(Folders, PolicyFile, Symbols);
  if (!Given)
    return Given.takeError();
  Expected<bool> StdoutTaken = writeFormats(Given->Whole);
  if (!StdoutTaken)
    return StdoutTaken.takeError();
  if (!*StdoutTaken)
    printVerdict(outs(), *Given,
                 {wantsColor(STDOUT_FILENO), Suggest, AllFrames});
  return Given->Whole.Passed ? 0 : CensusFailedStatus;
}

static Expected<int> runReport() {
  Symbolizer Symbols;
  if (Live.getNumOccurrences()) {
    if (Error Failed = reportLive(Live, Symbols, AllFrames))
      return Failed;
    return 0;
  }
  std::vector<std::string> Logs;
  std::vector<std::string> Folders;
  if (Error Failed = sortInputs(Symbols, Logs, Folders))
    return Failed;
  if (!Folders.empty())
    return judgeAgain(Folders, Symbols);
  Expected<Run> Whole = readLogs(Logs, Symbols);
  if (!Whole)
    return Whole.takeError();
  Expected<bool> StdoutTaken = writeFormats(*Whole);
  if (!StdoutTaken)
    return StdoutTaken.takeError();

  bool Color = wantsColor(STDOUT_FILENO);
  if (!*StdoutTaken)
    interleave(
        Whole->Groups,
        [&](const Run::Group &Each) {
          writeText(outs(), Each, Color, AllFrames);
        },
        [] { outs() << '\n'; });
  outs().flush();
  for (const Run::Problem &Each : Whole->Problems)
    errs() << "deadbyte: error: " << printable(Each.Message) << '\n';
  return Whole->Problems.empty() ? 0 : UsageStatus;
}
