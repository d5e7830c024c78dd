// A run as a SARIF 2.1.0 log. Findings are results; the other causes of failure
// have no place in the source, so they are notifications of the invocation.
#include "tools/report/Wording.h"
#include "tools/report/Writers.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"

using namespace llvm;

namespace deadbyte {

using json::Array;
using json::Object;

static constexpr StringLiteral SourceRoot = "SRCROOT";

/// In a message, braces enclose a placeholder and "[text](target)" is a link.
static Object message(StringRef Text) {
  bool LooksLinked = Text.contains("](");
  std::string Literal;
  for (char C : validUtf8(Text)) {
    if (C == '{' || C == '}')
      Literal += C;
    else if (LooksLinked && StringRef("[]\\").contains(C))
      Literal += '\\';
    Literal += C;
  }
  return Object{{"text", std::move(Literal)}};
}

static std::string uri(StringRef Path) {
  std::string Result = Path.starts_with("/") ? "file://" : "";
  for (const char &C : Path) {
    if (isAlnum(C) || StringRef("/-._~").contains(C))
      Result += C;
    else
      Result += "%" + toHex({&C, 1});
  }
  return Result;
}

/// Code hosts can place a result only if its path is relative to the checkout.
static Object artifact(StringRef Path) {
  if (std::optional<StringRef> Below = belowCurrentDirectory(Path))
    return Object{{"uri", uri(*Below)}, {"uriBaseId", SourceRoot}};
  return Object{{"uri", uri(Path)}};
}

static Object location(const Frame &At) {
  Object Physical;
  if (StringRef Path = At.File.empty() ? At.ModulePath : At.File; !Path.empty())
    Physical["artifactLocation"] = artifact(Path);
  if (At.File.empty())
    Physical["address"] = Object{{"relativeAddress", At.Offset}};
  if (At.Line) {
    Object Region{{"startLine", At.Line}};
    if (At.Column)
      Region["startColumn"] = At.Column;
    Physical["region"] = std::move(Region);
  }
  Object Result{{"physicalLocation", std::move(Physical)}};
  if (!At.Function.empty())
    Result["logicalLocations"] = Array{Object{
        {"fullyQualifiedName", validUtf8(At.Function)}, {"kind", "function"}}};
  return Result;
}

static Array stacks(const Finding &Found) {
  SmallVector<StackRole, 3> Roles{{"found in", &Found.At}};
  append_range(Roles, blockRoles(Found));
  Array Result;
  for (const StackRole &Each : Roles) {
    Array Frames;
    for (const Frame *At : Each.What->Frames)
      Frames.push_back(Object{{"location", location(*At)}});
    if (!Frames.empty())
      Result.push_back(Object{{"message", message(Each.Name)},
                              {"frames", std::move(Frames)}});
  }
  return Result;
}

static Array relatedLocations(const Finding &Found) {
  Array Result;
  auto Add = [&](const Frame *At, StringRef Text) {
    if (!At)
      return;
    Object Place = location(*At);
    Place["id"] = Result.size();
    Place["message"] = message(Text);
    Result.push_back(std::move(Place));
  };
  for (const StackRole &Each : blockRoles(Found))
    if (const Frame *At = blamedFrame(Each.What->Frames))
      Add(At, Each.Name + " " + At->str());
  if (Found.Refs)
    for (const RefStory::Suspect &Suspect : Found.Refs->Suspects)
      Add(Suspect.At, "suspect: " + Suspect.Reason);
  return Result;
}

static Object result(const Run::Group &Group, bool Fails) {
  const Finding &Found = Group.Example;
  Object Result{
      {"ruleId", Found.Kind},
      {"level", Fails ? "error" : "note"},
      {"message", message(Found.Kind + ": " + Found.Headline)},
      {"occurrenceCount", Group.Count},
      {"partialFingerprints", Object{{"deadbyte/v1", Found.fingerprint()}}},
      {"stacks", stacks(Found)},
      {"relatedLocations", relatedLocations(Found)}};
  if (const Frame *Blamed = blamedFrame(Found.primaryStack()))
    Result["locations"] = Array{location(*Blamed)};
  else if (!Found.Program.empty())
    Result["locations"] =
        Array{Object{{"physicalLocation",
                      Object{{"artifactLocation", artifact(Found.Program)}}}}};
  if (!Group.Owner.empty())
    Result["suppressions"] = Array{Object{
        {"kind", "external"},
        {"justification", validUtf8(Group.Owner + ": " + Group.OwnerReason)}}};
  return Result;
}

static Array rules() {
#define DEADBYTE_KIND(Enumerator, Name, Meaning)                               \
  Object{{"id", Name}, {"shortDescription", message(Meaning)}},
  return Array{
#include "abi/Kinds.def"
  };
#undef DEADBYTE_KIND
}

static Object invocation(const Run &Whole) {
  Array Notifications;
  for (const Run::Problem &Each : Whole.Problems)
    Notifications.push_back(Object{{"level", "error"},
                                   {"descriptor", Object{{"id", Each.Rule}}},
                                   {"message", message(Each.Message)}});
  return Object{{"commandLine", validUtf8(Whole.Command)},
                {"executionSuccessful", Whole.Problems.empty()},
                {"toolExecutionNotifications", std::move(Notifications)}};
}

void writeSarif(raw_ostream &OS, const Run &Whole) {
  json::OStream Out(OS, /*IndentSize=*/1);
  auto WriteRun = [&] {
    Out.attribute("tool", Object{{"driver", Object{{"name", "deadbyte"},
                                                   {"rules", rules()}}}});
    Out.attribute("invocations", Array{invocation(Whole)});
    if (SmallString<128> Root; !sys::fs::current_path(Root))
      Out.attribute(
          "originalUriBaseIds",
          Object{{SourceRoot,
                  Object{{"uri", uri((Root.str().rtrim('/') + "/").str())}}}});
    Out.attributeArray("results", [&] {
      for (const Run::Group &Each : Whole.Groups)
        if (!Each.Example.isNote())
          Out.value(result(Each, Whole.fails(Each)));
    });
  };
  Out.object([&] {
    Out.attribute("$schema", "https://json.schemastore.org/sarif-2.1.0.json");
    Out.attribute("version", "2.1.0");
    Out.attributeArray("runs", [&] { Out.object(WriteRun); });
  });
  OS << '\n';
}

} // namespace deadbyte
