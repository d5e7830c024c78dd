// `deadbyte flags` prints the arguments that turn deadbyte on in clang.
#include "tools/driver/Target.h"
#include "tools/support/Command.h"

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

static Expected<int> runFlags() {
  if (Config == (Compile || Link))
    return createStringError("give --compile, --link or both, or --config");
  Expected<Target> Chosen = Target::find(TargetName);
  if (!Chosen)
    return Chosen.takeError();
  if (Config) {
    outs() << Chosen->configFile() << '\n';
    return 0;
  }
  Arguments All;
  for (auto [Wanted, Read] : {std::pair(&Compile, &Target::compileArguments),
                              std::pair(&Link, &Target::linkArguments)}) {
    if (!*Wanted)
      continue;
    Expected<Arguments> Some = (*Chosen.*Read)();
    if (!Some)
      return Some.takeError();
    append_range(All, *Some);
  }
  outs() << join(All, " ") << '\n';
  return 0;
}
