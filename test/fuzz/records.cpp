// Reads any bytes as a log, and writes what it holds in every form.
#include "tools/report/Writers.h"

using namespace llvm;
using namespace deadbyte;

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const uint8_t *Data, size_t Size) {
  Symbolizer Symbols;
  Run Whole;
  parseRecords({reinterpret_cast<const char *>(Data), Size}, "log",
               [&](Expected<Record> From) {
                 if (!From)
                   return consumeError(From.takeError());
                 // Keeps the fuzzer away from the files of this machine.
                 for (Module &Mod : From->Modules)
                   Mod.Path.clear();
                 if (auto Found =
                         expectedToStdOptional(readFinding(*From, Symbols)))
                   Whole.add(std::move(*Found));
               });
  for (auto Write : {writeJUnit, writeHtml})
    Write(nulls(), Whole);
  for (auto Write : {writeJson, writeSarif}) {
    std::string Text;
    raw_string_ostream OS(Text);
    Write(OS, Whole);
    if (!expectedToStdOptional(json::parse(Text)))
      __builtin_trap();
  }
  return 0;
}
