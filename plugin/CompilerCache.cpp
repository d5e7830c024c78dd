// Keeps ccache from reusing an object that was made with another plugin or
// other rules. ccache knows only what the preprocessor's output shows, and no
// part of a plugin runs during preprocessing. So when ccache asks for that
// output, this adds the plugin's inputs to it, as if they had been included.
#include "plugin/hooks/Home.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/raw_ostream.h"
#include "llvm/Support/xxhash.h"

#include <set>

using namespace llvm;

static ArrayRef<const char *> CommandLine;

/// The name lets ccache's direct mode watch the file. The hash makes the output
/// differ once the file has changed.
static void mention(StringRef Path, raw_ostream &OS) {
  if (auto File = MemoryBuffer::getFile(Path))
    OS << "# 1 \"" << Path << "\"\n#pragma deadbyte input "
       << xxh3_64bits((*File)->getBuffer()) << '\n';
}

static void mentionInputs(raw_ostream &OS) {
  mention(deadbyte::pluginPath(), OS);

  std::error_code Failure;
  std::set<std::string> Presets;
  for (sys::fs::directory_iterator File(deadbyte::presetFolder(), Failure), End;
       File != End && !Failure; File.increment(Failure))
    Presets.insert(File->path());
  for (const std::string &Path : Presets)
    mention(Path, OS);

  for (StringRef Word : CommandLine) {
    Word.consume_front("-fplugin-arg-deadbyte-");
    if (Word.consume_front("rules=") || Word.consume_front("ignorelist="))
      mention(Word, OS);
  }
}

static void appendToOutput() {
  const auto *Option = find(CommandLine.drop_back(), StringRef("-o"));
  if (*Option != StringRef("-o"))
    return;
  // ccache's own name for the file: a user's `-E` is left alone.
  StringRef Output = Option[1];
  if (!sys::path::filename(Output).contains("cpp_stdout"))
    return;
  std::error_code Failure;
  raw_fd_ostream OS(Output, Failure, sys::fs::OF_Append);
  if (!Failure)
    mentionInputs(OS);
}

[[gnu::constructor]] static void watchForCcache(int Argc, const char **Argv) {
  CommandLine = ArrayRef(Argv, Argc);
  if (is_contained(CommandLine, StringRef("-E")))
    atexit(appendToOutput);
}
