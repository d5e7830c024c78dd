#include "tools/census/Work.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/MathExtras.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Regex.h"

using namespace llvm;

namespace deadbyte {

using Problems = std::vector<Run::Problem>;

static void addTo(uint64_t &Total, uint64_t Amount) {
  Total = SaturatingAdd(Total, Amount);
}

static void addTotals(const Ledger &Book, Work &Done) {
  DenseSet<size_t> All;
  DenseSet<size_t> Checked;
  for (const Image &Each : Book.Images) {
    All.insert(Each.First);
    if (Each.isChecked())
      Checked.insert(Each.First);
    addTo(Done.Allocations, Each.Allocations);
  }
  Done.CheckedProcesses += Checked.size();
  Done.UncheckedProcesses += All.size() - Checked.size();
  for (const auto &[Name, Amount] : Book.Counters)
    addTo(Done.Counters[Name], Amount);
}

/// A line as a terminal shows it, without colours and carriage returns.
static std::string withoutColors(StringRef Line) {
  std::string Plain;
  while (!Line.empty()) {
    const auto [Before, Escape] = Line.split("\033[");
    Plain += Before.rtrim('\r');
    Line = Escape.drop_until(isAlpha).substr(1);
  }
  return Plain;
}

/// A matching line counts one, or the number in the pattern's first group.
static uint64_t countMatches(StringRef Output, const Regex &Pattern) {
  uint64_t Total = 0;
  SmallVector<StringRef> Groups;
  for (const StringRef Line : split(Output, '\n')) {
    const std::string Plain = withoutColors(Line);
    if (!Pattern.match(Plain, &Groups))
      continue;
    uint64_t Amount = 0;
    const bool Numbered =
        Groups.size() > 1 && to_integer(Groups[1], Amount, 10);
    addTo(Total, Numbered ? Amount : 1);
  }
  return Total;
}

static void countOutput(const Ledger &Book, const Policy &Rules, Work &Done,
                        Problems &Found) {
  const auto Output = MemoryBuffer::getFile(Book.OutputPath);
  if (!Output) {
    Found.push_back({"missing-output",
                     Book.Origin + ": the policy has a pattern, but the run's "
                                   "output is not there; it is kept only "
                                   "under a policy that has one"});
    return;
  }
  for (const CounterDemand &Each : Rules.Counters)
    if (!Each.Pattern.empty())
      addTo(Done.Counters[Each.Name],
            countMatches((*Output)->getBuffer(), Regex(Each.Pattern)));
}

static std::string listPrograms(const Ledger &Book) {
  constexpr size_t Most = 100;
  StringSet<> Seen;
  SmallVector<StringRef> Programs;
  for (const Image &Each : Book.Images)
    if (Seen.insert(Each.Program).second && Programs.size() < Most)
      Programs.push_back(Each.Program);
  if (Programs.empty())
    return "nothing";
  const size_t Left = Seen.size() - Programs.size();
  return join(Programs, ", ") +
         (Left ? " and " + std::to_string(Left) + " more" : "");
}

/// Each shard answers for this alone: the others must not cover for it.
static void demandSomething(const Ledger &Book, Problems &Found) {
  if (none_of(Book.Images, [](const Image &Each) {
        return Each.isChecked() && (Each.Instrumented || Each.Preloaded);
      }))
    Found.push_back({"nothing-checked",
                     "nothing instrumented ran; build with deadbyte-cc, or "
                     "pass --preload. What ran: " +
                         listPrograms(Book)});
}

static void demandPrograms(ArrayRef<Ledger> Runs,
                           ArrayRef<ProgramPattern> Patterns,
                           bool PreloadWillDo, Problems &Found) {
  for (const ProgramPattern &Wanted : Patterns) {
    bool Ran = false;
    bool Satisfied = false;
    for (const Ledger &Book : Runs)
      for (const Image &Each : Book.Images)
        if (Wanted.matches(Each.Program)) {
          Ran = true;
          Satisfied |= Each.Instrumented || (PreloadWillDo && Each.isChecked());
        }
    const std::string How = PreloadWillDo ? "checked" : "instrumented";
    if (!Satisfied)
      Found.push_back({"required-program",
                       "the required program " + Wanted.text() +
                           (Ran ? " ran, but not " + How : " did not run")});
  }
}

static void demandMinimum(const Twine &What, uint64_t Actual, uint64_t Minimum,
                          Problems &Found) {
  if (Actual < Minimum)
    Found.push_back(
        {"too-little-work", ("the policy requires at least " + Twine(Minimum) +
                             " " + What + ", and the run had " + Twine(Actual))
                                .str()});
}

static void demandUsedRules(ArrayRef<Ledger> Runs, Problems &Found) {
  decltype(Ledger::Rules) Merged;
  for (const Ledger &Book : Runs)
    for (const auto &[Rule, Use] : Book.Rules) {
      Merged[Rule].Matched |= Use.Matched;
      Merged[Rule].IsMacro |= Use.IsMacro;
    }
  for (const auto &[Rule, Use] : Merged)
    if (!Use.Matched)
      Found.push_back(
          {"unmatched-rule",
           Rule.first + ": the rule for '" + Rule.second +
               "' matched nothing in any program that ran" +
               (Use.IsMacro ? "; that name is a macro, so name the function "
                              "that it calls"
                            : "")});
}

static void demandUsedPatterns(ArrayRef<Ledger> Runs, Problems &Found) {
  decltype(Ledger::PreloadPatterns) Merged;
  for (const Ledger &Book : Runs)
    for (const auto &[Pattern, Used] : Book.PreloadPatterns)
      Merged[Pattern] |= Used;
  for (const auto &[Pattern, Used] : Merged)
    if (!Used)
      Found.push_back(
          {"unmatched-preload",
           "--preload=" + Pattern + " named no program that was checked"});
}

Work auditWork(ArrayRef<Ledger> Runs, const Policy &Rules, Extent Judged,
               Problems &Found) {
  Work Done;
  for (const Ledger &Book : Runs) {
    addTotals(Book, Done);
    if (Rules.readsOutput())
      countOutput(Book, Rules, Done, Found);
    demandSomething(Book, Found);
  }
  if (Judged == Extent::Shard)
    return Done;
  demandPrograms(Runs, Rules.InstrumentedPrograms, false, Found);
  demandPrograms(Runs, Rules.CheckedPrograms, true, Found);
  demandMinimum("checked processes", Done.CheckedProcesses, Rules.MinProcesses,
                Found);
  demandMinimum("allocations", Done.Allocations, Rules.MinAllocations, Found);
  for (const CounterDemand &Each : Rules.Counters)
    demandMinimum("of the counter '" + Each.Name + "'",
                  Done.Counters[Each.Name], Each.Minimum, Found);
  demandUsedRules(Runs, Found);
  demandUsedPatterns(Runs, Found);
  return Done;
}

} // namespace deadbyte
