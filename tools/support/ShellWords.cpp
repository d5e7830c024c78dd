#include "tools/support/ShellWords.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/raw_ostream.h"
#include "llvm/Support/xxhash.h"

#include <unistd.h>

using namespace llvm;

namespace deadbyte {

bool isPlainWord(StringRef Word) {
  return all_of(Word, [](char Letter) {
    return isAlnum(Letter) || !isASCII(Letter) ||
           StringRef("%+,-./:=@_~").contains(Letter);
  });
}

std::string shellQuoted(StringRef Word) {
  if (!Word.empty() && isPlainWord(Word))
    return Word.str();
  return "'" + join(split(Word, '\''), R"('\'')") + "'";
}

std::error_code execute(ArrayRef<std::string> Command) {
  std::vector<const char *> Words;
  for (const std::string &Each : Command)
    Words.push_back(Each.c_str());
  Words.push_back(nullptr);
  execvp(Words.front(), const_cast<char **>(Words.data()));
  return errnoAsErrorCode();
}

/// Whoever can write to the folder can make the compiler run their code.
static bool makePrivateFolder(const Twine &Path) {
  using namespace sys::fs;
  file_status Status;
  return !create_directories(Path, /*IgnoreExisting=*/true, owner_all) &&
         !status(Path, Status, /*follow=*/false) && is_directory(Status) &&
         Status.getUser() == geteuid() &&
         !(Status.permissions() & (group_write | others_write));
}

static Expected<std::string> findFolder() {
  SmallString<128> Cache;
  if (sys::path::cache_directory(Cache) && sys::path::is_absolute(Cache) &&
      isPlainWord(Cache) && makePrivateFolder(Cache + "/deadbyte"))
    return (Cache + "/deadbyte").str();
  // The home folder may have spaces too, or be read-only.
  std::string Temporary = "/tmp/deadbyte-" + utostr(geteuid());
  if (makePrivateFolder(Temporary))
    return Temporary;
  return createStringError(
      "deadbyte's path needs a response file, and " + Temporary +
      " is not a private folder; set XDG_CACHE_HOME to a path with no spaces");
}

Expected<std::string> writeResponseFile(ArrayRef<std::string> Words) {
  std::string Text;
  raw_string_ostream TextOS(Text);
  for (const std::string &Word : Words) {
    sys::printArg(TextOS, Word, /*Quote=*/true);
    TextOS << '\n';
  }
  Expected<std::string> Folder = findFolder();
  if (!Folder)
    return Folder.takeError();
  std::string Path = *Folder + "/" + utohexstr(xxh3_64bits(Text)) + ".args";
  if (Error Failure = writeToOutput(Path, [&](raw_ostream &OS) {
        OS << Text;
        return Error::success();
      }))
    return Failure;
  return Path;
}

} // namespace deadbyte
