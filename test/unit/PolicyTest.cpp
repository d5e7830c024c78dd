#include "tools/census/Policy.h"
#include "common/StrictYaml.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Regex.h"
#include "gtest/gtest.h"
#include <random>

using namespace llvm;
using namespace deadbyte;

namespace {

const std::string Sample = R"(# What the tests may get away with.
hard_zero: false
own_possible_leaks: true
require:
  programs: [server, "tests/*"]
  processes: 12
  counters:
    - name: tests
      min: 300
      pattern: '^ok ([0-9]+)$'
allowances:
  - name: fonts
    stack: [FcInit, libfontconfig.so*]
    max_bytes: 4096
    reason: |
      The cache lives
      as long as the process.
    evidence: ticket 12
  - {name: death, tool: sh, expect: [crash], optional: yes, reason: r, evidence: e}
)";

/// All that was read, or the error.
std::string summary(const std::string &Text) {
  Expected<Policy> Read = parsePolicy(Text, "p.yaml");
  if (!Read)
    return toString(Read.takeError());
  std::string Facts;
  raw_string_ostream OS(Facts);
  OS << Read->HardZero << Read->OwnPossibleLeaks << ' '
     << Read->InstrumentedPrograms.size() << ' ' << Read->MinProcesses;
  for (const CounterDemand &Each : Read->Counters)
    OS << '|' << Each.Name << ' ' << Each.Minimum << ' ' << Each.Pattern;
  for (const Allowance &Each : Read->Allowances)
    OS << '|' << Each.Name << ' ' << Each.Frames.size() << ' '
       << join(Each.Kinds, ",") << join(Each.Expect, ",") << ' '
       << Each.Optional << ' ' << Each.Reason.size();
  return Facts;
}

std::string changed(StringRef From, StringRef To) {
  return join(split(Sample, From), To);
}

TEST(Policy, ReadsTheSameHoweverItWasSaved) {
  const std::string Clean = "01 2 12|tests 300 ^ok ([0-9]+)$|fonts 2 "
                            "leak,ref-cycle 0 39|death 0 crash 1 1";
  for (const std::string &Text :
       {Sample, "\xEF\xBB\xBF" + Sample, changed("\n", "\r\n"),
        "\n\n---\n" + Sample + "\n\n...\n", StringRef(Sample).rtrim().str()})
    EXPECT_EQ(summary(Text), Clean) << Text;
}

TEST(Policy, NothingMeansTheDefaults) {
  for (const char *Text : {"", "# later\n", "---\n", "allowances:\nrequire:\n"})
    EXPECT_EQ(summary(Text), "10 0 0") << Text;
}

TEST(Policy, NamesTheLineAndTheNearestSpelling) {
  const std::tuple<StringRef, StringRef, StringRef> Cases[] = {
      {"hard_zero", "hardzero",
       "2:1: unknown key 'hardzero'; did you mean 'hard_zero'?"},
      {"false", "flase",
       "2:12: unknown value 'flase' for 'hard_zero'; did you mean 'false'?"},
      {"[crash]", "[crush]", "did you mean 'crash'?"},
      {"expect: [crash]", "kinds: [use_after_free]",
       "did you mean 'use-after-free'?"},
      {"expect: [crash]", "off: detect-leaks", "did you mean 'detect_leaks'?"},
      {"4096", "4k", "14:16: 'max_bytes' needs a whole number"},
      {"12\n  c", "-1\n  c", "'processes' needs a whole number"},
      {"own_possible_leaks", "hard_zero", "3:1: 'hard_zero' is given twice"},
      {"name: death", "name: fonts", "has the name of an earlier one"},
      {"    evidence: ticket 12\n", "",
       "12:5: allowance 'fonts' needs 'evidence'"},
      {"reason: r, ", "", "needs a 'reason'"},
      {"reason: r", "reason: ' '", "'reason' needs a single value"},
      {"tool: sh", "tool: sh, stack: f", "both 'tool' and 'stack'"},
      {"tool: sh", "tool: '[a'", "19:25: "},
      {"max_bytes: 4096", "expect: kill", "needs 'tool'"},
      {"([0-9]+)", "(\\d+)", "10:16: POSIX regular expressions have no \\d"},
      {"([0-9]+)", "([0-9]+", "not a valid regular expression"},
      {"      min: 300\n", "", "a counter needs 'name' and 'min'"},
      {"\"tests/*\"]", "\"tests/*\"", "not valid YAML"},
      {"require:", "---\nrequire:", "a second document"},
      {"ticket", "tick\xE9t", "18:19: this is not UTF-8"}};
  for (const auto &[From, To, Wanted] : Cases) {
    const std::string Message = summary(changed(From, To));
    EXPECT_TRUE(Message.starts_with("p.yaml:") &&
                StringRef(Message).contains(Wanted))
        << Message << "\nlacks: " << Wanted.str();
  }
}

TEST(Policy, RefusesAnAllowanceForEverything) {
  for (const char *Terms :
       {"", "tool: '*', ", "tool: '/*', ", "tool: '*/*/*', ", "tool: '?*', ",
        "stack: [], ", "stack: '*', ", "stack: [main, malloc], ",
        "stack: ['*.c', '*'], ", "stack: 'operator new*', "})
    EXPECT_TRUE(StringRef(summary(changed("tool: sh, ", Terms)))
                    .contains("would match everything"))
        << Terms;
}

TEST(Policy, ReadsTheLargestFileAndRefusesADeepOne) {
  const std::string Full =
      Sample + std::string(MaxYamlBytes - Sample.size(), '\n');
  EXPECT_EQ(summary(Full), summary(Sample));
  EXPECT_TRUE(summary("allowances: " + std::string(500'000, '['))
                  .starts_with("p.yaml:1:"));
}

TEST(Policy, RefusesAPatternThatWouldTakeAllMemory) {
  const auto IsRefused = [](const std::string &Pattern) {
    return StringRef(
               summary("require: {counters: [{name: a, min: 0, pattern: '" +
                       Pattern + "'}]}"))
        .starts_with("p.yaml:1:49: ");
  };
  EXPECT_TRUE(IsRefused("(((a{255}){255,}){1,255}){255}"));
  EXPECT_TRUE(IsRefused(std::string(400'000, '(')));
  EXPECT_FALSE(IsRefused("(a{40},){40}(b{40},){40}(c{40},){40}x{"));
}

TEST(Policy, NoTypoInAKeyGoesUnnoticed) {
  std::mt19937 Random(3);
  const Regex Key("([a-z_]+): ");
  SmallVector<StringRef> Found;
  for (StringRef Rest = Sample; Key.match(Rest, &Found);
       Rest = StringRef(Found[0].end())) {
    const StringRef Right = Found[1];
    for (int Round = 0; Round < 8; ++Round) {
      std::string Text = Sample;
      const size_t At =
          Right.data() - Sample.data() + (Random() % Right.size());
      Text.replace(At, Random() % 2, 1, "jqwz"[Random() % 4]);
      if (Text != Sample)
        EXPECT_TRUE(
            summary(Text).ends_with("did you mean '" + Right.str() + "'?"))
            << summary(Text);
    }
  }
}

TEST(Policy, DamageIsReadOrRefusedWithItsPlace) {
  std::mt19937 Random(1);
  const StringRef Marks = ":-[]{},'\"#&*!|>?%\t\n\r \\0a";
  const Regex Fits("^([01][01] |p\\.yaml:[0-9]+:[0-9]+: .)");
  for (int Round = 0; Round < 3000; ++Round) {
    std::string Text = Sample;
    for (unsigned Edits = 1 + (Random() % 3); Edits != 0; --Edits)
      Text.replace(Random() % Text.size(), Random() % 4, Random() % 2,
                   Marks[Random() % Marks.size()]);
    ASSERT_TRUE(Fits.match(summary(Text))) << summary(Text) << '\n' << Text;
  }
}

} // namespace
