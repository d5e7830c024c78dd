#include "plugin/rules/Annotation.h"
#include "plugin/rules/Bindings.h"
#include "plugin/rules/NamePattern.h"
#include "plugin/rules/Reader.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include <gtest/gtest.h>
#include <random>

using namespace llvm;
using namespace deadbyte;

namespace {

std::string problemIn(StringRef Text, Rules &Into) {
  return toString(readRules(Text, {Origin::File, "r.yaml"}, Into));
}

Rules read(StringRef Text) {
  Rules Read;
  EXPECT_EQ(problemIn(Text, Read), "") << Text.str();
  return Read;
}

std::string print(const Operand &Terms) {
  std::vector<std::string> Factors;
  for (const Term &Each : Terms) {
    const std::string Roots[] = {Each.Identifier,
                                 "$" + std::to_string(Each.Number), "this",
                                 "result", std::to_string(Each.Number)};
    std::string Text = std::string(Each.Dereferences, '*') +
                       (Each.AddressOf ? "&" : "") + Roots[Each.Root];
    for (const std::string &Field : Each.Fields)
      Text += "." + Field;
    Factors.push_back(Each.SizeOf ? "sizeof(" + Text + ")" : Text);
  }
  return join(Factors, " * ");
}

class Generator {
public:
  explicit Generator(unsigned Seed) : Random(Seed) {}

  size_t below(size_t Limit) { return Random() % Limit; }
  std::string pick(std::initializer_list<const char *> Choices) {
    return Choices.begin()[below(Choices.size())];
  }

  std::string operand() {
    std::string Text =
        pick({"", "", "*", "**", "&"}) +
        pick({"n", "this", "result", "$2", "64", "ns::g", "thistle", "null"});
    while (below(3) == 0)
      Text += pick({".a", ".result", ".x_1"});
    if (below(5) == 0)
      Text = "sizeof(" + Text + ")";
    return below(3) ? Text : Text + " * " + operand();
  }

private:
  std::mt19937 Random;
};

const char Sample[] = R"(refs:
  - count: {offset: -16, type: int64_t}
    name: text
    bias: 1
    immortal: [..-1, 0x10..]
    retain:
      - function: ns::hold
        object: *s
        if: result != NULL
heaps:
  - name: slab
    mode: observe
    keep: {offset: 8, size: 4}
    budget: {blocks: 3}
    alloc: [{function: get, size: a * b, zeroed: true}]
    reset: clear
)";

TEST(Rules, ReadsEveryKindOfValue) {
  Rules Read = read(Sample);
  ASSERT_EQ(Read.Functions.size(), 3U);
  const Scheme &Text = Read.Schemes.at(0);
  EXPECT_EQ(Text.Count->Value.Explicit, (CountField{-16, 8, true}));
  EXPECT_EQ(Text.Settings.Bias, 1);
  ASSERT_EQ(Text.Settings.Immortal.size(), 2U);
  EXPECT_EQ(Text.Settings.Immortal[0].High, -1);
  EXPECT_EQ(Text.Settings.Immortal[1].Low, 16);
  EXPECT_EQ(Text.Settings.Immortal[1].High, INT64_MAX);
  EXPECT_EQ(print(Read.Functions[0].Operands.at(Key::Object).Value), "*s");
  EXPECT_EQ(Read.Functions[0].If->Where.Place, "r.yaml:9");

  const HeapTraits &Slab = Read.Heaps.at(0).Settings.Traits;
  EXPECT_EQ(Slab.Mode, HeapMode::Observe);
  EXPECT_EQ(Slab.KeepEnd, 12U);
  EXPECT_EQ(Slab.BudgetBlocks, 3U);
  EXPECT_EQ(Slab.BudgetBytes, HeapTraits::Unlimited);
  EXPECT_TRUE(Read.Functions[1].Flags.Zeroed);
  EXPECT_EQ(print(Read.Functions[1].Operands.at(Key::Result).Value), "result");
  EXPECT_EQ(Read.Functions[2].Function, "clear");
}

TEST(Rules, ReadsAFileAsPeopleSaveIt) {
  std::string Saved = "\xEF\xBB\xBF";
  for (StringRef Line : split(Sample, '\n'))
    Saved += Line.str() + " \r\n\r\n";
  Rules Read = read(Saved + "# The end.");
  ASSERT_EQ(Read.Functions.size(), 3U);
  EXPECT_EQ(Read.Functions[0].Function, "ns::hold");
  EXPECT_EQ(Read.Functions[0].If->Where.Place, "r.yaml:17");
  EXPECT_EQ(Read.Functions[2].Function, "clear");
}

TEST(Rules, AnEntryAddsToOneOfTheSameName) {
  Rules Read = read("refs: [{name: a}, {name: b, bias: 1, initial: 0}]");
  EXPECT_EQ(problemIn("refs: [{teardown: end, initial: 2, name: b}]", Read),
            "");
  ASSERT_EQ(Read.Schemes.size(), 2U);
  EXPECT_EQ(Read.Schemes[1].Settings.Bias, 1);
  EXPECT_EQ(Read.Schemes[1].Settings.Initial, 2);
  EXPECT_EQ(Read.Functions.at(0).Owner, 1U);
}

TEST(Rules, AnErrorNamesItsLineAndCause) {
  const std::pair<std::string, const char *> Cases[] = {
      {"cuont: rc", "unknown key 'cuont'; did you mean 'count'?"},
      {"alloc: []", "unknown key 'alloc'"},
      {"name: again", "'name' is given twice"},
      {"retain: [{object: o}]", "'retain' needs the key 'function'"},
      {"retain: [hold]", "'retain' needs the key 'object'"},
      {"retain: [{function: f, object: o, size: n}]", "unknown key 'size'"},
      {"retain: [{function: f(), object: o}]", "'f()' is not a name"},
      {"retain: [{function: f, object: o + 1}]", "at '+ 1' in 'o + 1'"},
      {"ignore: [{function: f, slot: t.f}]", "takes only one of"},
      {"ignore: [{function: f, if: a == b}]", "expected an integer"},
      {"returns: {function: f, reference: old}", "unknown value 'old'"},
      {"watch: obj.9th", "expected a name at '9th'"},
      {"runtime: a\n   \tb", "line 4 is indented with a tab"},
      {"bias:\u00A01\n  count: rc", "line 3 has a no-break space"},
      {"watch: uses", "name the struct too"},
      {"count: {offset: 4}", "needs both 'offset' and 'type'"},
      {"bias: 1.5", "expected nothing more"},
      {"bias: 4294967296", "expected a number from"},
      {"immortal: 99999999999999999999", "at most 64 bits"},
      {"immortal: [1, 2, 3]", "at most 2 values or ranges"},
      {"immortal: 9..1", "is empty"},
      {"wrappers: " + std::string(100000, '['), "needs a single value"},
  };
  for (const auto &[Line, Cause] : Cases) {
    Rules Read;
    std::string Problem = problemIn("refs:\n- name: a\n  " + Line, Read);
    EXPECT_TRUE(StringRef(Problem).starts_with("r.yaml:3:")) << Problem;
    EXPECT_TRUE(StringRef(Problem).contains(Cause)) << Problem;
    EXPECT_TRUE(Read.Schemes.empty());
  }
}

TEST(Rules, RefusesTooManyEntries) {
  std::string Text = "heaps:\n";
  for (int Entry = 0; Entry < 1001; ++Entry)
    Text += "- name: h" + std::to_string(Entry) + "\n";
  Rules Read;
  EXPECT_EQ(problemIn(Text, Read),
            "r.yaml:1002:3: a section may have at most 1000 entries");
}

TEST(Rules, AnAnnotationAndAFileSayTheSame) {
  for (unsigned Seed = 0; Seed < 300; ++Seed) {
    Generator Any(Seed);
    std::string Size = Any.operand();
    std::string Test = Any.operand();
    std::string Sign = Any.pick({" == ", "!=", " < ", "<=", " >= "});
    std::string Pads = Any.pick({"tail", "both", "none"});
    Rules File = read(formatv("heaps:\n- name: h\n  pads: {0}\n  alloc:\n"
                              "    function: f\n    size: '{1}'\n"
                              "    if: '{2}{3}-3'",
                              Pads, Size, Test, Sign)
                          .str());
    std::string Annotation = formatv(
        "alloc:h, if={2}{3}-3, pads = {0},size={1}", Pads, Size, Test, Sign);
    Rules Source;
    ASSERT_EQ(toString(readAnnotation(Annotation, 0, Source).takeError()), "");
    for (const Rules *Read : {&File, &Source}) {
      const FunctionRule &Rule = Read->Functions.at(0);
      EXPECT_EQ(print(Rule.Operands.at(Key::Size).Value), Size);
      EXPECT_EQ(print(Rule.If->Value.Left), Test);
      EXPECT_EQ(Rule.If->Value.Right, -3);
    }
    EXPECT_EQ(File.Functions[0].If->Value.Compare,
              Source.Functions[0].If->Value.Compare);
    EXPECT_EQ(File.Heaps[0].Settings.Traits.Pads,
              Source.Heaps[0].Settings.Traits.Pads);
  }
}

TEST(Rules, ADamagedFileIsReadWholeOrNotAtAll) {
  for (unsigned Seed = 0; Seed < 2000; ++Seed) {
    Generator Any(Seed);
    std::string Text = Sample;
    for (size_t Edits = 1 + Any.below(3); Edits; --Edits)
      Text.replace(Any.below(Text.size()), Any.below(4),
                   Any.pick({"", ":", "\n", " ", "[", "}", "'", "\t", "*", "&",
                             "!", "|", "\xFF", "- ", "?", "#"}));
    Rules Read;
    std::string Problem = problemIn(Text, Read);
    if (Problem.empty())
      continue;
    StringRef Place = Problem;
    unsigned Line = 0;
    EXPECT_TRUE(Place.consume_front("r.yaml:") &&
                !Place.consumeInteger(10, Line) && Line >= 1 &&
                Line <= StringRef(Text).count('\n') + 1)
        << Problem;
    EXPECT_TRUE(Read.Functions.empty()) << Text;
  }
}

TEST(Rules, APatternMatchesTheEndOfAName) {
  auto Matches = [](StringRef Pattern, ArrayRef<std::string> Name) {
    return cantFail(NamePattern::parse(Pattern)).matches(Name);
  };
  EXPECT_TRUE(Matches("Pool<A<B>, c::d>::get", {"n", "Pool", "get"}));
  EXPECT_FALSE(Matches("ool::get", {"Pool", "get"}));
  EXPECT_FALSE(Matches("::get", {"Pool", "get"}));
  EXPECT_FALSE(Matches("P*", {"Pool", "get"}));
  EXPECT_TRUE(Matches("P*::operator[]", {"Pool", "operator[]"}));
  EXPECT_TRUE(Matches("Pool::operator new", {"Pool", "operator new"}));
  EXPECT_FALSE(Matches("operator*", {"operator+"}));
}

TEST(Rules, BindingsSurviveTheTripThroughText) {
  Bindings Bound;
  Bound.IgnoreLists = {std::string("a\0 1\n", 5), ""};
  BoundRule &Rule = Bound.Functions.emplace_back().Rules.emplace_back();
  Rule.If = {{}, Comparison::GE, INT64_MIN};
  Rule.Operands[Key::Pool].emplace_back().Steps = {{{-8, 4, true}, false}};
  std::string Text = encode(Bound);

  Bindings Back = decode(Text).value();
  EXPECT_EQ(Back.IgnoreLists, Bound.IgnoreLists);
  EXPECT_EQ(Back.Functions.at(0).Rules.at(0).If->Right, INT64_MIN);
  EXPECT_EQ(Back.Functions[0].Rules[0].Operands, Rule.Operands);
  for (size_t Size = 0; Size < Text.size(); ++Size)
    EXPECT_FALSE(decode(StringRef(Text).take_front(Size)));
}

} // namespace
