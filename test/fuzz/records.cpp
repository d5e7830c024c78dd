// Reads any bytes as a log or as a saved run, and writes what they hold.
#include "tools/census/Saved.h"
#include "tools/report/Writers.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;
using namespace deadbyte;

/// Reading the C library's debug information would take nearly all the time.
static std::string withoutRealFiles(std::string Log) {
  for (auto [Key, Prefix] : {std::pair{R"("path":")", "/dev/null/"},
                             {R"("program":")", "/dev/null/"},
                             {R"("build_id":")", "00"}})
    Log = join(split(Log, Key), std::string(Key) + Prefix);
  return Log;
}

static Run readLog(StringRef Log, Symbolizer &Symbols) {
  Run Whole;
  parseRecords(Log, "log", [&](Expected<Record> From) {
    if (!From)
      return consumeError(From.takeError());
    if (auto Found = expectedToStdOptional(readFinding(*From, Symbols)))
      Whole.add(std::move(*Found));
  });
  return Whole;
}

static Run judgeRun(StringRef Log, Symbolizer &Symbols) {
  const Ledger Book = parseLedger(Log, "run", Symbols);
  const Policy Rules =
      expectedToStdOptional(parsePolicy(Book.PolicyText, "policy"))
          .value_or(Policy());
  Verdict Given = judge(Book, Rules, Extent::Whole);
  printVerdict(nulls(), Given, {.Suggest = true});
  return std::move(Given.Whole);
}

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const uint8_t *Data, size_t Size) {
  const std::string Log = withoutRealFiles(toStringRef({Data, Size}).str());
  Symbolizer Symbols;
  const Run Whole = StringRef(Log).contains(R"("type":"run")")
                        ? judgeRun(Log, Symbols)
                        : readLog(Log, Symbols);

  // Writing costs more than reading, so each input gets one form.
  static constexpr std::array Writers{writeJson, writeSarif, writeJUnit,
                                      writeHtml};
  const auto Write = Writers[Size % Writers.size()];
  std::string Text;
  raw_string_ostream OS(Text);
  Write(OS, Whole);
  if (!json::isUTF8(Text))
    __builtin_trap();
  return 0;
}
