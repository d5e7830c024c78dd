// `deadbyte gdb` starts gdb with deadbyte's commands loaded.
#include "tools/support/Command.h"
#include "tools/support/Install.h"

#include "llvm/Support/Errno.h"
#include <unistd.h>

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
  std::string Script = installedPath("share/deadbyte/deadbyte-gdb.py");
  std::vector<const char *> Words{"gdb", "-ix", Script.c_str()};
  for (const std::string &Each : Arguments)
    Words.push_back(Each.c_str());
  Words.push_back(nullptr);
  execvp(Words.front(), const_cast<char **>(Words.data()));
  return createStringError("cannot start gdb: " + sys::StrError());
}
