#include "plugin/rules/Annotation.h"
#include "plugin/rules/Reader.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/YAMLParser.h"

using namespace llvm;

namespace deadbyte {

/// Splits at the commas that no bracket encloses.
static SmallVector<StringRef> splitArguments(StringRef Text) {
  SmallVector<StringRef> Arguments;
  int Depth = 0;
  size_t Start = 0;
  for (auto [At, C] : enumerate(Text)) {
    Depth += StringRef("([{").contains(C) - StringRef(")]}").contains(C);
    if (C == ',' && !Depth)
      Arguments.push_back(Text.slice(std::exchange(Start, At + 1), At).trim());
  }
  Arguments.push_back(Text.substr(Start).trim());
  return Arguments;
}

static std::string asYaml(StringRef Value) {
  if (Value.starts_with("{") || Value.starts_with("[") ||
      Value.starts_with("\""))
    return Value.str();
  return '"' + yaml::escape(Value, /*EscapePrintable=*/false) + '"';
}

static Section sectionFor(StringRef RoleName, bool HasObject) {
  bool InRefs = false;
  bool InHeaps = false;
#define DEADBYTE_ROLE(Enumerator, Of, Name, Required, Optional)                \
  In##Of |= RoleName == (Name);
#include "plugin/rules/Vocabulary.def"
  return InHeaps && !(InRefs && HasObject) ? Section::Heaps : Section::Refs;
}

Expected<Annotated> readAnnotation(StringRef Text, uint64_t Location,
                                   Rules &Into) {
  auto [RoleName, Rest] = Text.split(':');
  SmallVector<StringRef> Arguments = splitArguments(Rest);
  StringRef Owner = Arguments.front();
  if (Owner.empty() || Owner.contains('='))
    return createStringError("the annotation must begin with the name of its "
                             "scheme or heap, as in (obj, object=o)");
  Section In = sectionFor(RoleName, any_of(Arguments, [](StringRef Pair) {
                            return Pair.split('=').first.trim() == "object";
                          }));
  Annotated Read;
  if (RoleName == "watch")
    Read.Target = Annotated::WatchedField;
  else if (RoleName == "weak_links")
    Read.Target = Annotated::WeakLink;
  bool OnFunction = Read.Target == Annotated::Function;

  std::string Settings = "name: " + asYaml(Owner);
  SmallVector<std::string> Keys;
  for (StringRef Pair : drop_begin(Arguments)) {
    auto [Name, Value] = Pair.split('=');
    Name = Name.trim();
    std::string Entry = asYaml(Name) + ": " +
                        asYaml(Pair.contains('=') ? Value.trim() : "true");
    // A count is the function's own, and the default for the others too.
    if (isSetting(In, Name) || !OnFunction)
      Settings += ", " + Entry;
    if (!isSetting(In, Name) || Name == "count")
      Keys.push_back(Entry);
  }
  if (OnFunction)
    Settings += ", " + asYaml(RoleName) + ": [{" + join(Keys, ", ") + "}]";

  std::string Yaml =
      (In == Section::Refs ? "refs: [{" : "heaps: [{") + Settings + "}]";
  Read.Index = Into.Functions.size();
  // The place in that text would mean nothing to the user.
  if (Error Problem = readRules(Yaml, {Origin::Annotation, "", Location}, Into))
    return createStringError(
        StringRef(toString(std::move(Problem))).split(": ").second);
  if (!OnFunction)
    Read.Index = find_if(Into.Schemes,
                         [&](const Scheme &Known) {
                           return Known.Settings.Name == Owner.trim("\" ");
                         }) -
                 Into.Schemes.begin();
  if (Read.Index >= (OnFunction ? Into.Functions.size() : Into.Schemes.size()))
    return createStringError("'" + Owner + "' is not a name; use one word");
  return Read;
}

} // namespace deadbyte
