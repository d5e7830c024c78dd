// deadbyte-cc and deadbyte-c++ become clang, with deadbyte's arguments ahead
// of the user's.
#include "tools/driver/Target.h"
#include "tools/support/Install.h"
#include "tools/wrapper/Invocation.h"

#include "llvm/Support/Errno.h"
#include "llvm/Support/Path.h"

#include <unistd.h>

using namespace llvm;
using namespace deadbyte;

int main(int Argc, char **Argv) {
  std::string Name = sys::path::filename(toolPath()).str();
  ExitOnError OrExit(Name + ": error: ");
  ArrayRef<const char *> Given(Argv + 1, Argv + Argc);
  Invocation Asked = readInvocation(Given);
  Target Chosen = OrExit(Target::find(Asked.Triple));

  Arguments Added = OrExit(Chosen.arguments(/*ToCompile=*/true, Asked.Links));
  if (Asked.NeedsRunPath)
    Added.insert(Added.end(), {"-rpath", Chosen.folder()});

  std::string Clang =
      (clangPath() + (StringRef(Name).contains("++") ? "++" : "")).str();
  SmallVector<const char *> Words{Clang.c_str(), "--start-no-unused-arguments"};
  for (const std::string &Word : Added)
    Words.push_back(Word.c_str());
  Words.push_back("--end-no-unused-arguments");
  append_range(Words, Given);
  Words.push_back(nullptr);
  execv(Clang.c_str(), const_cast<char *const *>(Words.data()));
  OrExit(createStringError("cannot run " + Clang + ": " + sys::StrError() +
                           "; install the clang that deadbyte was built for"));
}
