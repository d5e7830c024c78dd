#include "plugin/rules/Operand.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace deadbyte {
namespace {

/// Stops at the first thing that does not fit, and remembers what it wanted.
class Parser {
public:
  explicit Parser(StringRef Text) : Whole(Text), Rest(Text) {}

  Operand operand() {
    Operand Terms;
    do
      Terms.push_back(term());
    while (accept("*"));
    return Terms;
  }

  Condition condition() {
    static constexpr std::pair<StringLiteral, Comparison> Signs[] = {
        {"==", Comparison::EQ}, {"!=", Comparison::NE}, {"<=", Comparison::LE},
        {">=", Comparison::GE}, {"<", Comparison::LT},  {">", Comparison::GT}};
    Condition Parsed{operand()};
    for (const auto &[Sign, Compare] : Signs) {
      if (!accept(Sign))
        continue;
      Parsed.Compare = Compare;
      Parsed.Right = acceptWord("true") ? 1
                     : acceptWord("false") || acceptWord("NULL") ||
                             acceptWord("null") || acceptWord("nullptr")
                         ? 0
                         : integer();
      break;
    }
    return Parsed;
  }

  std::vector<std::string> path() {
    acceptTag();
    std::vector<std::string> Names = {name()};
    fields(Names);
    return Names;
  }

  int64_t integer() {
    bool IsNegative = accept("-");
    StringRef Digits = nextWord();
    uint64_t Magnitude = 0;
    if (Digits.rtrim("uUlL").getAsInteger(0, Magnitude) ||
        (IsNegative && Magnitude > uint64_t{1} << 63))
      expect("an integer of at most 64 bits");
    else
      Rest = Rest.drop_front(Digits.size());
    return static_cast<int64_t>(IsNegative ? 0 - Magnitude : Magnitude);
  }

  template <typename T> Expected<T> finish(T Parsed) {
    if (!Rest.ltrim().empty())
      expect("nothing more");
    if (Problem.empty())
      return Parsed;
    return createStringError(Problem);
  }

private:
  Term term() {
    Term Parsed;
    Parsed.SizeOf = acceptWord("sizeof");
    if (Parsed.SizeOf && !accept("("))
      expect("'('");
    Parsed.IsType = Parsed.SizeOf && acceptTag();
    while (accept("*"))
      ++Parsed.Dereferences;
    Parsed.AddressOf = accept("&");
    root(Parsed);
    fields(Parsed.Fields);
    if (Parsed.SizeOf && !accept(")"))
      expect("')'");
    return Parsed;
  }

  void root(Term &Parsed) {
    if (accept("$")) {
      Parsed.Root = Term::Position;
      Parsed.Number = integer();
    } else if (acceptWord("this")) {
      Parsed.Root = Term::This;
    } else if (acceptWord("result")) {
      Parsed.Root = Term::Result;
    } else if (!Rest.empty() && (isDigit(Rest[0]) || Rest[0] == '-')) {
      Parsed.Number = integer();
    } else {
      Parsed.Root = Term::Name;
      Parsed.Identifier = name();
    }
  }

  void fields(std::vector<std::string> &Names) {
    while (accept(".") || accept("->"))
      Names.push_back(identifier().str());
  }

  std::string name() {
    std::string Name = accept("::") ? "::" : "";
    Name += identifier();
    while (accept("::"))
      Name += "::" + identifier().str();
    return Name;
  }

  StringRef identifier() {
    StringRef Word = nextWord();
    if (Word.empty() || isDigit(Word[0]))
      expect("a name");
    else
      Rest = Rest.drop_front(Word.size());
    return Word;
  }

  StringRef nextWord() {
    Rest = Rest.ltrim();
    return Rest.take_while(
        [](char C) { return isAlnum(C) || C == '_' || !isASCII(C); });
  }

  bool accept(StringRef Sign) {
    Rest = Rest.ltrim();
    return Rest.consume_front(Sign);
  }
  bool acceptWord(StringRef Word) { return nextWord() == Word && accept(Word); }
  bool acceptTag() {
    return acceptWord("struct") || acceptWord("union") || acceptWord("class");
  }

  void expect(StringRef Wanted) {
    Rest = Rest.ltrim();
    if (Problem.empty())
      Problem = ("expected " + Wanted + " at " +
                 (Rest.empty() ? "the end of" : "'" + Rest.str() + "' in") +
                 " '" + Whole + "'")
                    .str();
    Rest = "";
  }

  StringRef Whole;
  StringRef Rest;
  std::string Problem;
};

} // namespace

Expected<Operand> parseOperand(StringRef Text) {
  Parser Reading(Text);
  return Reading.finish(Reading.operand());
}

Expected<std::vector<std::string>> parsePath(StringRef Text) {
  Parser Reading(Text);
  return Reading.finish(Reading.path());
}

Expected<Condition> parseCondition(StringRef Text) {
  Parser Reading(Text);
  return Reading.finish(Reading.condition());
}

Expected<int64_t> parseInteger(StringRef Text) {
  Parser Reading(Text);
  return Reading.finish(Reading.integer());
}

} // namespace deadbyte
