// deadbyte-cc and deadbyte-c++ become clang, with deadbyte's arguments ahead
// of the user's.
#include "tools/driver/Target.h"
#include "tools/support/Install.h"
#include "tools/support/ShellWords.h"
#include "tools/wrapper/Invocation.h"

#include "llvm/Support/Path.h"

using namespace llvm;
using namespace deadbyte;

static Expected<Arguments> argumentsFor(const Invocation &Asked) {
  // These must come first, and are whole commands that the driver has made.
  if (!Asked.Words.empty() && Asked.Words.front().starts_with("-cc1"))
    return Arguments();
  Expected<Target> Chosen = Target::find(Asked.Triple);
  if (!Chosen)
    return Chosen.takeError();
  Expected<Arguments> Added =
      Chosen->arguments(/*ToCompile=*/true, Asked.Links);
  if (!Added)
    return Added;
  if (Asked.NeedsRunPath)
    Added->insert(Added->end(), {"-rpath", Chosen->folder()});
  Added->insert(Added->begin(), "--start-no-unused-arguments");
  Added->push_back("--end-no-unused-arguments");
  return Added;
}

int main(int Argc, char **Argv) {
  std::string Name = sys::path::filename(toolPath()).str();
  ExitOnError OrExit(Name + ": error: ");
  Invocation Asked = readInvocation({Argv + 1, Argv + Argc});
  Arguments Added = OrExit(argumentsFor(Asked));

  std::string Clang =
      (clangPath() + (StringRef(Name).contains("++") ? "++" : "")).str();
  Arguments Words{Clang};
  append_range(Words, concat<std::string>(Added, Asked.Words));
  OrExit(createStringError("cannot run " + Clang + ": " +
                           execute(Words).message() +
                           "; install the clang that deadbyte was built for"));
}
