#include "tools/report/Live.h"

#include "tools/report/Writers.h"
#include <unistd.h>

using namespace llvm;

namespace deadbyte {

static Expected<Finding> readLive(const Record &From, Symbolizer &Symbols) {
  // A program can outlive its file, or be rebuilt while it runs.
  for (const Module &Mod : From.Modules)
    if (Mod.IsProgram && !Mod.BuildId.empty())
      Symbols.secure(
          Mod,
          ("/proc/" + Twine(From.Fields.getInteger("pid").value_or(0)) + "/exe")
              .str());
  return readFinding(From, Symbols);
}

Error reportLive(StringRef Seen, Symbolizer &Symbols, bool AllFrames) {
  bool Color = wantsColor(STDERR_FILENO);
  bool First = Seen.empty();
  std::string Answer;
  auto Show = [&](Expected<Record> From) {
    // One write for each report keeps those of several processes apart.
    std::string Text = First ? "" : "\n";
    raw_string_ostream OS(Text);
    Expected<Finding> Found =
        From ? readLive(*From, Symbols) : Expected<Finding>(From.takeError());
    if (!Found) {
      OS << "deadbyte: error: " << toString(Found.takeError()) << '\n';
      if (From)
        OS << From->Text << '\n';
    } else {
      if (!Found->isNote() && !Found->Leak) {
        std::string Fingerprint = Found->fingerprint() + ",";
        if (Seen.contains(Fingerprint))
          return;
        Answer += Fingerprint;
      }
      writeText(OS, *Found, Color, AllFrames);
      if (!Found->MissingSymbols.empty())
        OS << "  To add the lines later, save this output and run: deadbyte "
              "report --symbols UNSTRIPPED LOG\n"
           << From->Text << '\n';
    }
    First = false;
    errs() << Text;
    // With standard error closed or full there is nobody to tell.
    errs().clear_error();
  };
  if (Error Failed = readRecords("-", Show))
    return Failed;
  outs() << Answer << '\n';
  return Error::success();
}

} // namespace deadbyte
