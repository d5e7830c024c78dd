#include "plugin/rules/Values.h"
#include "plugin/rules/NamePattern.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace deadbyte {

template <typename T>
T ValueReader::take(Expected<T> Parsed, const Node &Value) {
  if (Parsed)
    return std::move(*Parsed);
  fail(Value, toString(Parsed.takeError()));
  return {};
}

Origin ValueReader::origin(const Node &Value) const {
  return {From.Source, originOf(Value), From.Location};
}

void ValueReader::entries(Node &Value, Visitor Item) {
  if (isa<yaml::MappingNode>(Value))
    Item(Value);
  else
    list(Value, Item);
}

std::string ValueReader::name(Node &Value) {
  std::string Name = text(Value);
  if (any_of(Name, [](char C) {
        return isASCII(C) && (!isPrint(C) || StringRef(" ,=\"").contains(C));
      }))
    fail(Value, "'" + Name + "' is not a name; use one word");
  return Name;
}

std::string ValueReader::functionName(Node &Value) {
  std::string Name = text(Value);
  take(NamePattern::parse(Name), Value);
  if (!all_of(Name, [](char C) { return isPrint(C) || !isASCII(C); }))
    fail(Value, "a function's name must fit on one line");
  return Name;
}

int64_t ValueReader::integer(Node &Value, int64_t Lowest, int64_t Highest) {
  int64_t Number = take(parseInteger(text(Value)), Value);
  if (Number < Lowest || Number > Highest)
    fail(Value,
         "expected a number from " + Twine(Lowest) + " to " + Twine(Highest));
  return Number;
}

Written<Operand> ValueReader::operand(Node &Value) {
  // To YAML, an unquoted `*x` is an alias.
  auto *Alias = dyn_cast<yaml::AliasNode>(&Value);
  return {take(parseOperand(Alias ? "*" + Alias->getName().str() : text(Value)),
               Value),
          origin(Value)};
}

Written<Condition> ValueReader::condition(Node &Value) {
  return {take(parseCondition(text(Value)), Value), origin(Value)};
}

Written<FieldPath> ValueReader::path(Node &Value) {
  return {take(parsePath(text(Value)), Value), origin(Value)};
}

Written<FieldPath> ValueReader::member(Node &Value) {
  Written<FieldPath> Path = path(Value);
  if (Path.Value.size() == 1)
    fail(Value, "name the struct too, as in obj." + Path.Value[0]);
  return Path;
}

Written<CountRule> ValueReader::count(Node &Value) {
  if (!isa<yaml::MappingNode>(Value))
    return {{path(Value).Value, {}}, origin(Value)};

  // The signed types come first. A size of 0 is a pointer's.
  static constexpr StringRef Types[] = {
      "int8_t",  "int16_t",  "int32_t",  "int64_t",  "int",      "long",
      "uint8_t", "uint16_t", "uint32_t", "uint64_t", "unsigned", "size_t"};
  static constexpr uint8_t Sizes[] = {1, 2, 4, 8, 4, 0};
  std::optional<int64_t> Offset;
  std::string Type;
  mapping(Value, {{"offset", [&](Node &Given) { Offset = integer(Given); }},
                  {"type", [&](Node &Given) { Type = choice(Given, Types); }}});
  if (!Offset || Type.empty())
    fail(Value, "a count needs both 'offset' and 'type'");
  size_t Row = find(Types, Type) - Types;
  return {{{},
           {Offset.value_or(0), Sizes[Row % std::size(Sizes)],
            Row < std::size(Sizes)}},
          origin(Value)};
}

CountRange ValueReader::range(Node &Value) {
  std::string Given = text(Value);
  auto [Low, High] = StringRef(Given).split("..");
  if (Low.size() == Given.size())
    High = Low;
  CountRange Range = {Low.empty() ? INT64_MIN : take(parseInteger(Low), Value),
                      High.empty() ? INT64_MAX
                                   : take(parseInteger(High), Value)};
  if (Range.Low > Range.High)
    fail(Value, "the range '" + Given + "' is empty");
  return Range;
}

} // namespace deadbyte
