#include "tools/census/Policy.h"
#include "abi/Abi.h"
#include "common/ReadFile.h"
#include "common/StrictYaml.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/MathExtras.h"
#include "llvm/Support/Regex.h"

using namespace llvm;

namespace deadbyte {
namespace {

class PolicyReader {
public:
  PolicyReader(StringRef Text, StringRef Path) : Yaml(Text, Path) {}
  Expected<Policy> read();

private:
  using Node = StrictYaml::Node;

  void readRequirements(Node &Value);
  void readCounter(Node &Value);
  std::string readRegex(Node &Value);
  void readAllowance(Node &Value);
  void checkAllowance(const Node &At, const Allowance &Read, bool HasEvidence);
  void readChoices(Node &Value, ArrayRef<StringRef> Choices,
                   std::vector<std::string> &Into);

  template <typename Pattern> Pattern readPattern(Node &Value) {
    Expected<Pattern> Made = Pattern::create(Yaml.text(Value));
    if (Made)
      return *Made;
    Yaml.fail(Value, toString(Made.takeError()));
    return {};
  }
  template <typename Pattern>
  void readPatterns(Node &Value, std::vector<Pattern> &Into) {
    Yaml.list(Value,
              [&](Node &Item) { Into.push_back(readPattern<Pattern>(Item)); });
  }

  StrictYaml Yaml;
  Policy Result;
  StringSet<> AllowanceNames;
  StringSet<> CounterNames;
};

} // namespace

static constexpr StringRef WaiverNames[] = {
#define DEADBYTE_WAIVER(Name, Meaning) Name,
#include "abi/Waivers.def"
};

Expected<Policy> PolicyReader::read() {
  if (Error Failure = Yaml.read([&](Node &Root) {
        Yaml.mapping(
            Root,
            {{"hard_zero", [&](Node &V) { Result.HardZero = Yaml.flag(V); }},
             {"own_possible_leaks",
              [&](Node &V) { Result.OwnPossibleLeaks = Yaml.flag(V); }},
             {"require", [&](Node &V) { readRequirements(V); }},
             {"allowances", [&](Node &V) {
                Yaml.list(V, [&](Node &Item) { readAllowance(Item); });
              }}});
      }))
    return Failure;
  return std::move(Result);
}

void PolicyReader::readRequirements(Node &Value) {
  Yaml.mapping(
      Value,
      {{"programs",
        [&](Node &V) { readPatterns(V, Result.InstrumentedPrograms); }},
       {"checked_programs",
        [&](Node &V) { readPatterns(V, Result.CheckedPrograms); }},
       {"processes", [&](Node &V) { Result.MinProcesses = Yaml.number(V); }},
       {"allocations",
        [&](Node &V) { Result.MinAllocations = Yaml.number(V); }},
       {"counters", [&](Node &V) {
          Yaml.list(V, [&](Node &Item) { readCounter(Item); });
        }}});
}

/// About how long a pattern is with its counted repeats written out, which is
/// how it is compiled. A few nested ones would take all memory.
static uint64_t expandedSize(StringRef Pattern) {
  SmallVector<uint64_t> GroupStarts;
  uint64_t Size = 0;
  uint64_t LastAtom = 0;
  for (auto [At, Next] : enumerate(Pattern)) {
    uint64_t Times = 0;
    const StringRef Bounds =
        Pattern.substr(At + 1, sizeof("255,255")).split('}').first.rtrim(',');
    if (Next == '{' &&
        to_integer(Bounds.substr(Bounds.find(',') + 1), Times, 10)) {
      Size = SaturatingMultiplyAdd(LastAtom, Times, Size);
      continue;
    }
    if (Next == '(')
      GroupStarts.push_back(Size);
    Size = SaturatingAdd<uint64_t>(Size, 1);
    LastAtom = Next == ')' && !GroupStarts.empty()
                   ? Size - GroupStarts.pop_back_val()
                   : 1;
  }
  return Size;
}

std::string PolicyReader::readRegex(Node &Value) {
  // The compiler of patterns recurses at each parenthesis.
  constexpr size_t MaxBytes = 4096;
  constexpr uint64_t MaxExpandedSize = 1'000'000;
  std::string Pattern = Yaml.text(Value);
  std::string Cause;
  if (Pattern.size() > MaxBytes)
    Yaml.fail(Value,
              "a pattern may have at most " + Twine(MaxBytes) + " bytes");
  else if (expandedSize(Pattern) > MaxExpandedSize)
    Yaml.fail(Value, "the pattern's repeats expand to more than a million "
                     "characters; use + or * for some of them");
  else if (!Regex(Pattern).isValid(Cause))
    Yaml.fail(Value, "not a valid regular expression: " + Cause);
  // POSIX reads these as plain letters, so they would silently never match.
  for (StringRef Rest = Pattern; !(Rest = Rest.split('\\').second).empty();
       Rest = Rest.drop_front())
    if (isAlpha(Rest.front()))
      Yaml.fail(Value, "POSIX regular expressions have no \\" +
                           Rest.take_front() +
                           "; write a class such as [0-9] or [[:space:]]");
  return Pattern;
}

void PolicyReader::readCounter(Node &Value) {
  CounterDemand Read;
  std::optional<uint64_t> Minimum;
  Yaml.mapping(Value,
               {{"name", [&](Node &V) { Read.Name = Yaml.text(V); }},
                {"min", [&](Node &V) { Minimum = Yaml.number(V); }},
                {"pattern", [&](Node &V) { Read.Pattern = readRegex(V); }}});
  if (Read.Name.empty() || !Minimum)
    return Yaml.fail(Value, "a counter needs 'name' and 'min'");
  if (!CounterNames.insert(Read.Name).second)
    return Yaml.fail(Value, "there is already a counter '" + Read.Name + "'");
  Read.Minimum = *Minimum;
  Result.Counters.push_back(std::move(Read));
}

void PolicyReader::readChoices(Node &Value, ArrayRef<StringRef> Choices,
                               std::vector<std::string> &Into) {
  Yaml.list(Value,
            [&](Node &Item) { Into.push_back(Yaml.choice(Item, Choices)); });
}

void PolicyReader::readAllowance(Node &Value) {
  const SmallVector<StringRef> Kinds(std::begin(KindNames),
                                     std::end(KindNames));
  Allowance Read;
  bool HasEvidence = false;
  Yaml.mapping(
      Value,
      {{"name", [&](Node &V) { Read.Name = Yaml.text(V); }},
       {"reason", [&](Node &V) { Read.Reason = Yaml.text(V); }},
       {"evidence", [&](Node &V) { HasEvidence = !Yaml.text(V).empty(); }},
       {"tool", [&](Node &V) { Read.Tool = readPattern<ProgramPattern>(V); }},
       {"stack", [&](Node &V) { readPatterns(V, Read.Frames); }},
       {"kinds", [&](Node &V) { readChoices(V, Kinds, Read.Kinds); }},
       {"off", [&](Node &V) { readChoices(V, WaiverNames, Read.Off); }},
       {"expect",
        [&](Node &V) { readChoices(V, {"crash", "kill"}, Read.Expect); }},
       {"max_count", [&](Node &V) { Read.MaxCount = Yaml.number(V); }},
       {"max_bytes", [&](Node &V) { Read.MaxBytes = Yaml.number(V); }},
       {"optional", [&](Node &V) { Read.Optional = Yaml.flag(V); }}});
  checkAllowance(Value, Read, HasEvidence);
  if (Read.Kinds.empty() && Read.Off.empty() && Read.Expect.empty())
    Read.Kinds = {nameOf(Kind::Leak), nameOf(Kind::RefCycle)};
  Read.Origin = Yaml.originOf(Value);
  Result.Allowances.push_back(std::move(Read));
}

void PolicyReader::checkAllowance(const Node &At, const Allowance &Read,
                                  bool HasEvidence) {
  const auto Refuse = [&](const Twine &Cause) {
    Yaml.fail(At, "allowance '" + Read.Name + "' " + Cause);
  };
  if (Read.Name.empty())
    return Yaml.fail(At, "an allowance needs a 'name'");
  if (!AllowanceNames.insert(Read.Name).second)
    return Refuse("has the name of an earlier one");
  if (Read.Reason.empty())
    return Refuse("needs a 'reason'");
  if (!HasEvidence)
    return Refuse("needs 'evidence'");
  if (Read.Tool && !Read.Frames.empty())
    return Refuse("has both 'tool' and 'stack'; keep one");
  if (!Read.Tool && Read.Frames.empty())
    return Refuse("would match everything: it needs 'tool' or 'stack'");
  if (Read.Tool && Read.Tool->matchesEverything())
    return Refuse("would match everything: 'tool' names no program");
  if (!Read.Tool && all_of(Read.Frames, [](const FramePattern &Frame) {
        return Frame.matchesEverything();
      }))
    return Refuse("would match everything: nearly all stacks have these "
                  "frames; add a function, or a place such as file.c:12");
  if (!Read.Tool && (!Read.Off.empty() || is_contained(Read.Expect, "kill")))
    return Refuse("needs 'tool': a kill or a switched-off check has no stack");
}

bool Policy::readsOutput() const {
  return any_of(Counters, [](const CounterDemand &Counter) {
    return !Counter.Pattern.empty();
  });
}

Expected<Policy> parsePolicy(StringRef Text, StringRef Path) {
  Expected<Policy> Read = PolicyReader(Text, Path).read();
  if (Read) {
    Read->Path = Path;
    Read->Text = Text;
  }
  return Read;
}

Expected<Policy> readPolicy(StringRef Path) {
  Expected<std::string> Text = readFile(Path, MaxYamlBytes);
  if (!Text)
    return Text.takeError();
  return parsePolicy(*Text, Path);
}

} // namespace deadbyte
