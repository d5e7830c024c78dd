// `deadbyte gdb` starts gdb with deadbyte's commands loaded.
#include "tools/support/Command.h"
#include "tools/support/Install.h"
#include "tools/support/ShellWords.h"

using namespace llvm;
using namespace deadbyte;

static Expected<int> runGdb();

static Command Gdb(
    "gdb", "Start gdb with deadbyte's commands loaded",
    R"(  deadbyte gdb ./app                  a finding stops at the faulty line
  deadbyte gdb -- --args ./app input  gdb's own options follow --
  deadbyte gdb ./app core             then: deadbyte describe POINTER
)",
    runGdb);

static cl::list<std::string> Arguments(cl::Positional, cl::sub(Gdb),
                                       cl::desc("[--] GDB-ARGUMENT..."));

static Expected<int> runGdb() {
  std::vector<std::string> Words{
      "gdb", "-ix", installedPath("share/deadbyte/deadbyte-gdb.py")};
  append_range(Words, Arguments);
  return createStringError("cannot start gdb: " + execute(Words).message());
}
