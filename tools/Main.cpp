// The `deadbyte` tool: parses the command line and runs one subcommand. It
// installs no signal handlers, since `run` passes its signal state on.
#include "tools/support/Command.h"

#include "llvm/Config/llvm-config.h"
#include "llvm/Support/raw_ostream.h"

using namespace llvm;
using namespace deadbyte;

static constexpr StringLiteral Overview =
    "finds heap and reference-count bugs in C and C++\n";

static constexpr StringLiteral Examples =
    R"(  deadbyte-cc app.c -o app && ./app     build a checked program and run it
  deadbyte run -- make test             one verdict on every process of a run
  deadbyte run --preload -- ./app       heap checks with no rebuild
  deadbyte report saved.log             render the raw records in a log
  deadbyte gdb ./app                    stop a debugger at the faulty line
  deadbyte check app                    say whether app is instrumented
  deadbyte flags --compile              the arguments to give clang yourself
)";

static void printVersion(raw_ostream &OS) {
  OS << "deadbyte " DEADBYTE_VERSION " (for clang " LLVM_VERSION_STRING ")\n";
}

/// Hides the options of LLVM's own libraries from the top-level help.
static void hideLibraryOptions() {
  for (auto &Entry : cl::getRegisteredOptions())
    if (!is_contained({"help", "version"}, Entry.second->ArgStr))
      Entry.second->setHiddenFlag(cl::ReallyHidden);
}

int main(int Argc, char **Argv) {
  Command *Chosen = Argc > 1 ? Command::find(Argv[1]) : nullptr;
  std::string MoreHelp =
      ("\nEXAMPLES:\n" + (Chosen ? Chosen->Examples : Examples)).str();
  cl::extrahelp Help(MoreHelp);
  cl::SetVersionPrinter(printVersion);
  hideLibraryOptions();

  if (Chosen && Chosen->TakesCommand) {
    Chosen->Verbatim = ArrayRef(Argv, Argc).drop_until([](StringRef Word) {
      return Word == "--";
    });
    Argc -= static_cast<int>(Chosen->Verbatim.size());
  }
  if (!cl::ParseCommandLineOptions(Argc, Argv, Overview, &errs()))
    return UsageStatus;
  if (!Chosen) {
    cl::PrintHelpMessage();
    return UsageStatus;
  }
  return ExitOnError("deadbyte: error: ", UsageStatus)(Chosen->Run());
}
