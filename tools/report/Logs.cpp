#include "tools/report/Logs.h"

#include "common/ReadFile.h"
#include "tools/report/Wording.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace deadbyte {

static Error addRecord(Run &Whole, Expected<Record> From, Symbolizer &Symbols) {
  if (!From)
    return From.takeError();
  if (From->Type != "finding" && From->Type != "note")
    return Error::success();
  Expected<Finding> Found = readFinding(*From, Symbols);
  if (!Found)
    return Found.takeError();
  Whole.add(std::move(*Found));
  return Error::success();
}

Expected<Run> readLogs(ArrayRef<std::string> Paths, Symbolizer &Symbols) {
  Run Whole;
  size_t Records = 0;
  auto Add = [&](Expected<Record> From) {
    ++Records;
    if (Error Failed = addRecord(Whole, std::move(From), Symbols))
      Whole.Problems.push_back({"bad-record", toString(std::move(Failed))});
  };
  for (const std::string &Path : Paths)
    if (Error Failed = readRecords(Path, Add))
      return Failed;
  if (Records == 0)
    return createStringError(
        join(map_range(Paths, nameOfInput), ", ") +
        R"(: no records; a record is a line that holds {"deadbyte":1,...})");

  size_t Findings = count_if(
      Whole.Groups, [&](const Run::Group &Each) { return Whole.fails(Each); });
  Whole.Command = "deadbyte report " + join(Paths, " ");
  Whole.Passed = Findings == 0 && Whole.Problems.empty();
  Whole.Cause = counted(Findings, "distinct finding") + " in " +
                counted(Records, "record");
  return Whole;
}

} // namespace deadbyte
