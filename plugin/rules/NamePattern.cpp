#include "plugin/rules/NamePattern.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace deadbyte {

static bool isNameCharacter(char C) {
  return isAlnum(C) || !isASCII(C) || StringRef("_$~*?").contains(C);
}

/// Where the name of an operator begins, whose signs mean only themselves.
static size_t findOperator(StringRef Text) {
  constexpr StringLiteral Word = "operator";
  size_t Start = Text.rfind(Word);
  if (Start == StringRef::npos || (Start && Text[Start - 1] != ':'))
    return Text.size();
  StringRef Sign = Text.substr(Start + Word.size());
  return Sign.empty() || isAlnum(Sign[0]) || Sign[0] == '_' ? Text.size()
                                                            : Start;
}

Expected<NamePattern> NamePattern::parse(StringRef Text) {
  auto Refuse = [Text] {
    return createStringError("'" + Text +
                             "' is not a name; write it without parentheses "
                             "or spaces, as in pool_get or Pool::get");
  };
  NamePattern Pattern;
  Pattern.IsAnchored = Text.consume_front("::");
  StringRef Operator = Text.substr(findOperator(Text));
  Pattern.Storage = std::make_shared<std::string>();
  std::string &Plain = *Pattern.Storage;
  int Depth = 0;
  for (char C : Text.drop_back(Operator.size())) {
    if (C == '<' || (C == '>' && Depth))
      Depth += C == '<' ? 1 : -1;
    else if (!Depth && C != ':' && !isNameCharacter(C))
      return Refuse();
    else if (!Depth)
      Plain += C;
  }
  for (char C : Operator)
    Plain += {'\\', C};

  StringRef Last;
  for (StringRef Part : split(Plain, "::")) {
    if (Depth || Part.empty() || Part.contains(':'))
      return Refuse();
    Expected<GlobPattern> Glob = GlobPattern::create(Last = Part);
    if (!Glob)
      return Glob.takeError();
    Pattern.Parts.push_back(std::move(*Glob));
  }
  if (Plain.empty() || StringRef(Plain).ends_with("::"))
    return Refuse();
  if (!Operator.empty())
    Pattern.LastName = Operator;
  else if (Last.find_first_of("*?") == StringRef::npos)
    Pattern.LastName = Last;
  return Pattern;
}

bool NamePattern::matches(ArrayRef<std::string> Names) const {
  if (Names.size() < Parts.size() ||
      (IsAnchored && Names.size() != Parts.size()))
    return false;
  return all_of(zip(Parts, Names.take_back(Parts.size())), [](auto Pair) {
    return std::get<0>(Pair).match(std::get<1>(Pair));
  });
}

} // namespace deadbyte
