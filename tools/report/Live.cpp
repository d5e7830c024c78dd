#include "tools/report/Live.h"

#include "abi/Desk.h"
#include "common/ReadFile.h"
#include "tools/report/Writers.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

using namespace llvm;

namespace deadbyte {

/// A tool that stays gives its memory back after this long without a record.
static constexpr unsigned IdleSeconds = 10;

namespace {

/// Renders the records of one process, each fault once.
class LiveReporter {
public:
  using TextHandler = function_ref<void(StringRef)>;

  LiveReporter(StringRef Seen, Symbolizer &Symbols, bool AllFrames)
      : Symbols(Symbols), AllFrames(AllFrames), IsFirst(Seen.empty()) {
    for (StringRef Each : split(Seen, ','))
      Shown.insert(Each);
  }

  /// Gives the text of each report to Show. Returns their fingerprints.
  Expected<std::string> render(StringRef Lines, bool Color, TextHandler Show);

private:
  Expected<Finding> read(const Record &From);

  Symbolizer &Symbols;
  bool AllFrames;
  bool IsFirst;
  StringSet<> Shown;
};

} // namespace

Expected<Finding> LiveReporter::read(const Record &From) {
  // A program can outlive its file, or be rebuilt while it runs.
  for (const Module &Mod : From.Modules)
    if (Mod.IsProgram && !Mod.BuildId.empty())
      Symbols.secure(
          Mod,
          ("/proc/" + Twine(From.Fields.getInteger("pid").value_or(0)) + "/exe")
              .str());
  return readFinding(From, Symbols);
}

Expected<std::string> LiveReporter::render(StringRef Lines, bool Color,
                                           TextHandler Show) {
  std::string Answer;
  Error Unreadable = Error::success();
  parseRecords(Lines, nameOfInput("-"), [&](Expected<Record> From) {
    Expected<Finding> Found =
        From ? read(*From) : Expected<Finding>(From.takeError());
    if (!Found) {
      Unreadable = joinErrors(std::move(Unreadable), Found.takeError());
      return;
    }
    if (!Found->isNote() && !Found->Leak) {
      std::string Fingerprint = Found->fingerprint();
      if (!Shown.insert(Fingerprint).second)
        return;
      Answer += Fingerprint + ",";
    }
    std::string Text = std::exchange(IsFirst, false) ? "" : "\n";
    raw_string_ostream OS(Text);
    writeText(OS, *Found, Color, AllFrames);
    if (!Found->MissingSymbols.empty())
      OS << "  To add the lines later, save this output and run: deadbyte "
            "report --symbols UNSTRIPPED LOG\n"
         << From->Text << '\n';
    Show(Text);
  });
  if (Unreadable)
    return Unreadable;
  return Answer;
}

/// Null unless the program has asked the tool to stay.
static Desk *takeDesk() {
  if (!getenv(StringRef(DeskVariable).split('=').first.str().c_str()))
    return nullptr;
  void *Mapped = mmap(nullptr, sizeof(Desk), PROT_READ | PROT_WRITE, MAP_SHARED,
                      DeskDescriptor, 0);
  if (Mapped == MAP_FAILED)
    return nullptr;
  auto *Taken = static_cast<Desk *>(Mapped);
  Taken->Tool.begin();
  Taken->advance(Desk::Closed, Desk::Waiting);
  return Taken;
}

static bool awaitRecords(Desk &At) {
  for (unsigned Naps = 0; At.stage() == Desk::Waiting; ++Naps) {
    if (Naps >= IdleSeconds * NapsPerSecond ||
        (Naps && kill(At.Program, 0) != 0 && errno == ESRCH))
      At.advance(Desk::Waiting, Desk::Closed);
    nap(At.Now, Desk::Waiting);
  }
  return At.stage() == Desk::HasRecords;
}

static bool answer(Desk &At, LiveReporter &Reporter) {
  std::string Text;
  std::optional<std::string> Answer = expectedToStdOptional(Reporter.render(
      StringRef(At.Bytes, sizeof(At.Bytes)).take_front(At.Size),
      At.ForTerminal && allowsColor(), [&](StringRef One) { Text += One; }));
  if (!Answer || Text.size() + Answer->size() > sizeof(At.Bytes))
    return false;
  At.Size = Text.size();
  At.AnswerSize = Answer->size();
  copy(*Answer, copy(Text, At.Bytes));
  return true;
}

/// If this leaves records unanswered, the program starts the tool anew.
[[noreturn]] static void stay(Desk &At, LiveReporter &Reporter) {
  while (awaitRecords(At))
    At.advance(Desk::HasRecords,
               answer(At, Reporter) ? Desk::Waiting : Desk::Closed);
  _exit(0);
}

Error reportLive(StringRef Seen, Symbolizer &Symbols, bool AllFrames) {
  Expected<std::string> Lines = readFile("-", MaxLogBytes);
  if (!Lines)
    return Lines.takeError();
  LiveReporter Reporter(Seen, Symbols, AllFrames);
  Expected<std::string> Answer =
      Reporter.render(*Lines, wantsColor(STDERR_FILENO), [](StringRef Text) {
        // One write for each report keeps those of several processes apart.
        errs() << Text;
        // With standard error closed or full there is nobody to tell.
        errs().clear_error();
        (outs() << ' ').flush();
      });
  // With no answer, the runtime prints the records raw, so none is lost.
  if (!Answer)
    return Answer.takeError();
  Desk *Taken = takeDesk();
  // Whoever reads the program's standard error must not wait for the tool.
  if (Taken)
    close(STDERR_FILENO);
  (outs() << *Answer << '\n').flush();
  if (Taken)
    stay(*Taken, Reporter);
  return Error::success();
}

} // namespace deadbyte
