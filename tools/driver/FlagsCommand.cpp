// `deadbyte flags` prints the arguments that turn deadbyte on in clang.
#include "tools/driver/Target.h"
#include "tools/support/Command.h"
#include "tools/support/ShellWords.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/raw_ostream.h"

using namespace llvm;
using namespace deadbyte;

static Expected<int> runFlags();

static Command Flags("flags", "Print the arguments that turn deadbyte on",
                     R"(  clang $(deadbyte flags --compile) -c app.c
  clang app.o $(deadbyte flags --link)
  clang --config=$(deadbyte flags --config) app.c
  deadbyte flags --link --target=aarch64-linux-gnu
)",
                     runFlags);

static cl::opt<bool> Compile("compile", cl::sub(Flags),
                             cl::desc("The arguments for compiling"));
static cl::opt<bool> Link("link", cl::sub(Flags),
                          cl::desc("The arguments for linking"));
static cl::opt<bool> Config("config", cl::sub(Flags),
                            cl::desc("The path of a config file with both"));
static cl::opt<std::string>
    TargetName("target", cl::sub(Flags), cl::value_desc("triple"),
               cl::desc("The target, if it is not this machine"));

static Expected<std::string> configPath(const Target &Chosen) {
  std::string Path = Chosen.configFile();
  if (isPlainWord(Path))
    return Path;
  return writeResponseFile({"@" + Path});
}

static Expected<std::string> argumentLine(const Target &Chosen) {
  Expected<Arguments> Words = Chosen.arguments(Compile, Link);
  if (!Words)
    return Words.takeError();
  if (all_of(*Words, isPlainWord))
    return join(*Words, " ");
  Expected<std::string> File = writeResponseFile(*Words);
  if (!File)
    return File.takeError();
  return "@" + *File;
}

static Expected<int> runFlags() {
  if (Config == (Compile || Link))
    return createStringError("give --compile, --link or both, or --config");
  Expected<Target> Chosen = Target::find(TargetName);
  if (!Chosen)
    return Chosen.takeError();
  Expected<std::string> Line =
      Config ? configPath(*Chosen) : argumentLine(*Chosen);
  if (!Line)
    return Line.takeError();
  outs() << *Line << '\n';
  return 0;
}
