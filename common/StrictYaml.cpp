#include "common/StrictYaml.h"
#include "common/ReadFile.h"
#include "common/Spelling.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/JSON.h"

using namespace llvm;

namespace deadbyte {

// The scanner would count a byte order mark as indentation.
StrictYaml::StrictYaml(StringRef Whole, StringRef Path)
    : Text(withoutByteOrderMark(Whole)), Path(Path),
      Stream(Text, Sources, /*ShowColors=*/false) {
  Sources.setDiagHandler(
      [](const SMDiagnostic &Problem, void *Self) {
        static_cast<StrictYaml *>(Self)->failAt(
            Problem.getLoc(), "not valid YAML: " + Problem.getMessage());
      },
      this);
}

void StrictYaml::failAt(SMLoc At, const Twine &Cause) {
  if (failed())
    return;
  if (!Sources.FindBufferContainingLoc(At))
    At = SMLoc::getFromPointer(Text.end());
  const auto [Line, Column] = Sources.getLineAndColumn(At);
  FirstError =
      (Path + ":" + Twine(Line) + ":" + Twine(Column) + ": " + Cause).str();
}

void StrictYaml::fail(const Node &At, const Twine &Cause) {
  failAt(At.getSourceRange().Start, Cause);
}

std::string StrictYaml::originOf(const Node &Value) const {
  const SMLoc At = Value.getSourceRange().Start;
  if (!Sources.FindBufferContainingLoc(At))
    return Path;
  return Path + ":" + std::to_string(Sources.FindLineNumber(At));
}

void StrictYaml::failShape(Node &Value, StringRef Wanted) {
  if (isa<yaml::AliasNode>(Value))
    fail(Value, "aliases are not supported; put quotes around a value that "
                "starts with *");
  else if (CurrentKey)
    fail(*CurrentKey, "'" + CurrentName + "' needs " + Wanted);
  else
    fail(Value, "expected " + Wanted);
}

/// These look like spaces, and make two lines read as one value.
static std::string invisibleCause(StringRef Text) {
  unsigned Number = 0;
  for (StringRef Line : split(Text, '\n')) {
    Line = Line.split('#').first.rtrim();
    const std::string Place = " (line " + std::to_string(++Number);
    if (Line.ltrim(' ').starts_with("\t"))
      return Place + " is indented with a tab; use spaces)";
    if (Line.contains("\u00A0"))
      return Place + " has a no-break space)";
  }
  return "";
}

Error StrictYaml::read(Visitor Root) {
  size_t Offset = Text.find('\0');
  if (Offset != StringRef::npos || !json::isUTF8(Text, &Offset))
    failAt(SMLoc::getFromPointer(Text.begin() + Offset),
           "this is not UTF-8 text; save the file as UTF-8");
  bool Seen = false;
  if (!failed())
    for (yaml::Document &Document : Stream) {
      Node *Top = Document.getRoot();
      if (Top && !isa<yaml::NullNode>(Top)) {
        if (std::exchange(Seen, true))
          fail(*Top, "a second document is not allowed");
        Root(*Top);
      }
      // Moving on would parse the rest, however deeply it nests.
      if (!Top || failed())
        break;
    }
  return failed() ? createStringError(FirstError + invisibleCause(Text))
                  : Error::success();
}

void StrictYaml::mapping(Node &Value, ArrayRef<Key> Keys) {
  if (failed() || isa<yaml::NullNode>(Value))
    return;
  auto *Map = dyn_cast<yaml::MappingNode>(&Value);
  if (!Map)
    return failShape(Value, "lines of the form 'key: value'");
  const SmallVector<StringRef> Names =
      to_vector(map_range(Keys, [](const Key &Known) { return Known.Name; }));
  StringSet<> Seen;
  for (yaml::KeyValueNode &Entry : *Map) {
    auto *Name = dyn_cast_or_null<yaml::ScalarNode>(Entry.getKey());
    if (!Name)
      return fail(Entry, "expected a key");
    SmallString<32> Storage;
    const StringRef Spelled = Name->getValue(Storage);
    const auto *Known = find(Names, Spelled);
    if (Known == Names.end())
      return fail(*Name,
                  "unknown key '" + Spelled + "'" + didYouMean(Spelled, Names));
    if (!Seen.insert(Spelled).second)
      return fail(*Name, "'" + Spelled + "' is given twice");
    Node *const OuterKey = std::exchange(CurrentKey, Name);
    std::string OuterName = std::exchange(CurrentName, Spelled.str());
    if (Node *Given = Entry.getValue())
      Keys[Known - Names.begin()].Read(*Given);
    CurrentKey = OuterKey;
    CurrentName = std::move(OuterName);
    if (failed())
      return;
  }
}

void StrictYaml::list(Node &Value, Visitor Item) {
  if (failed() || isa<yaml::NullNode>(Value))
    return;
  if (isa<yaml::ScalarNode>(Value))
    return Item(Value);
  auto *Items = dyn_cast<yaml::SequenceNode>(&Value);
  if (!Items)
    return failShape(Value, "a list, whose items start with '- '");
  for (Node &Each : *Items) {
    Item(Each);
    if (failed())
      return;
  }
}

std::string StrictYaml::text(Node &Value) {
  SmallString<64> Storage;
  StringRef Given;
  if (auto *Scalar = dyn_cast<yaml::ScalarNode>(&Value))
    Given = Scalar->getValue(Storage);
  else if (auto *Block = dyn_cast<yaml::BlockScalarNode>(&Value))
    Given = Block->getValue();
  if (Given.trim().empty())
    failShape(Value, "a single value that is not empty");
  return Given.trim().str();
}

std::string StrictYaml::choice(Node &Value, ArrayRef<StringRef> Choices) {
  std::string Given = text(Value);
  if (!is_contained(Choices, Given))
    fail(Value, "unknown value '" + Given + "' for '" + CurrentName + "'" +
                    didYouMean(Given, Choices));
  return Given;
}

uint64_t StrictYaml::number(Node &Value) {
  const std::string Given = text(Value);
  uint64_t Number = 0;
  if (!to_integer(Given, Number, 10))
    fail(Value, "'" + CurrentName + "' needs a whole number in digits, not '" +
                    Given + "'");
  return Number;
}

bool StrictYaml::flag(Node &Value) {
  if (const std::optional<bool> Given = yaml::parseBool(text(Value)))
    return *Given;
  return choice(Value, {"true", "false"}) == "true";
}

} // namespace deadbyte
