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
  Error Unreadable = Error::success();
  auto Show = [&](Expected<Record> From) {
    Expected<Finding> Found =
        From ? readLive(*From, Symbols) : Expected<Finding>(From.takeError());
    if (!Found) {
      Unreadable = joinErrors(std::move(Unreadable), Found.takeError());
      return;
    }
    if (!Found->isNote() && !Found->Leak) {
      std::string Fingerprint = Found->fingerprint() + ",";
      if (Seen.contains(Fingerprint))
        return;
      Answer += Fingerprint;
    }
    // One write for each report keeps those of several processes apart.
    std::string Text = std::exchange(First, false) ? "" : "\n";
    raw_string_ostream OS(Text);
    writeText(OS, *Found, Color, AllFrames);
    if (!Found->MissingSymbols.empty())
      OS << "  To add the lines later, save this output and run: deadbyte "
            "report --symbols UNSTRIPPED LOG\n"
         << From->Text << '\n';
    errs() << Text;
    // With standard error closed or full there is nobody to tell.
    errs().clear_error();
    (outs() << ' ').flush();
  };
  Error Failed = readRecords("-", Show);
  // With no answer, the runtime prints the records raw, so none is lost.
  if (Failed || Unreadable)
    return joinErrors(std::move(Failed), std::move(Unreadable));
  outs() << Answer << '\n';
  return Error::success();
}

} // namespace deadbyte
