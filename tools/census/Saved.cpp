#include "tools/census/Saved.h"
#include "tools/census/Tree.h"
#include "tools/report/Wording.h"
#include "tools/report/Writers.h"
#include "llvm/Support/FileSystem.h"
#include <set>

using namespace llvm;

namespace deadbyte {

static Expected<Policy> policyOf(ArrayRef<Ledger> Runs) {
  const Ledger &First = Runs.front();
  for (const Ledger &Book : Runs)
    if (Book.PolicyText != First.PolicyText)
      return createStringError(First.Origin + " and " + Book.Origin +
                               " ran under different policies; choose one "
                               "with --policy");
  return parsePolicy(First.PolicyText, First.PolicyPath);
}

Expected<Verdict> judgeSavedRuns(ArrayRef<std::string> Directories,
                                 StringRef PolicyPath, Symbolizer &Symbols) {
  std::set<sys::fs::UniqueID> Seen;
  for (const std::string &Each : Directories) {
    sys::fs::UniqueID File;
    if (sys::fs::getUniqueID(Each + "/" + RecordsFile, File))
      return createStringError(Each + " has no " + RecordsFile +
                               "; give a directory that `deadbyte run --out` "
                               "wrote");
    if (!Seen.insert(File).second)
      return createStringError(Each + " is given twice, so its work would "
                                      "count twice");
    const std::string Folder = (Each + "/" + SymbolsFolder).str();
    if (sys::fs::is_directory(Folder))
      if (Error Failure = Symbols.addSymbols(Folder))
        return Failure;
  }
  std::vector<Ledger> Runs;
  for (const std::string &Each : Directories)
    if (Error Failure = readLedger(Each, Symbols).moveInto(Runs.emplace_back()))
      return Failure;
  Expected<Policy> Rules =
      PolicyPath.empty() ? policyOf(Runs) : readPolicy(PolicyPath);
  if (!Rules)
    return Rules.takeError();
  return judge(Runs, *Rules, Extent::Whole);
}

void printVerdict(raw_ostream &OS, const Verdict &Given, VerdictStyle Style) {
  const Run &Whole = Given.Whole;
  // What fails the run comes last, where a reader of a long log looks first.
  for (const bool Failing : {false, true})
    for (const Run::Group &Each : Whole.Groups)
      if (Failing == Whole.fails(Each)) {
        writeText(OS, Each, Style.Color, Style.AllFrames);
        OS << '\n';
      }
  printTree(OS, Whole.Processes);
  for (const std::string &Each : Given.Remarks)
    OS << "note: " << printable(Each) << '\n';
  if (Style.Suggest && !Given.Suggestions.empty())
    OS << "\n# This would own what has no owner. Fill in reason and evidence.\n"
       << Given.Suggestions << '\n';
  else if (!Given.Suggestions.empty())
    OS << "note: --suggest prints the allowances that would own these\n";
  for (const Run::Problem &Each : Whole.Problems)
    OS << "census: " << Each.Rule << ": " << printable(Each.Message) << '\n';
  OS.enable_colors(Style.Color);
  OS.changeColor(Whole.Passed ? raw_ostream::GREEN : raw_ostream::RED, true)
      << (Whole.Passed ? "census passed" : "census FAILED");
  OS.resetColor() << ": " << printable(Whole.Cause) << "\nCENSUS";
  for (const auto &[Key, Number] : Whole.Counters)
    OS << ' ' << Key << '=' << Number;
  OS << '\n';
}

static constexpr std::pair<StringRef, void (*)(raw_ostream &, const Run &)>
    Formats[] = {{"census.json", writeJson},
                 {"census.xml", writeJUnit},
                 {"census.sarif", writeSarif},
                 {"census.html", writeHtml}};

void removeVerdict(StringRef Directory) {
  for (const auto &Format : Formats)
    std::ignore = sys::fs::remove(Directory + "/" + Format.first);
}

Error saveVerdict(StringRef Directory, const Verdict &Given,
                  Symbolizer &Symbols) {
  if (Error Failure =
          Symbols.saveSymbols((Directory + "/" + SymbolsFolder).str()))
    return Failure;
  for (const auto &Format : Formats)
    if (Error Failure = writeToOutput((Directory + "/" + Format.first).str(),
                                      [&](raw_ostream &OS) {
                                        Format.second(OS, Given.Whole);
                                        return Error::success();
                                      }))
      return Failure;
  return Error::success();
}

} // namespace deadbyte
