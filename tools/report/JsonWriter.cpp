// A run as one JSON document, with its stacks in source terms.
#include "abi/Abi.h"
#include "tools/report/Wording.h"
#include "tools/report/Writers.h"

using namespace llvm;

namespace deadbyte {

using json::Array;
using json::Object;

/// Leaves an empty string out.
static void setText(Object &In, StringRef Key, StringRef Text) {
  if (!Text.empty())
    In[Key] = validUtf8(Text);
}

static Object toJson(const Frame &At) {
  Object Result{
      {"offset", At.Offset}, {"inlined", At.Inlined}, {"user", At.IsUser}};
  setText(Result, "function", At.Function);
  setText(Result, "module", At.ModulePath);
  setText(Result, "file", At.File);
  if (At.Line) {
    Result["line"] = At.Line;
    Result["column"] = At.Column;
  }
  return Result;
}

static Array toJson(const Stack &Frames) {
  Array Result;
  for (const Frame *Each : Frames)
    Result.push_back(toJson(*Each));
  return Result;
}

static Object toJson(const Event &What) {
  Object Result{{"stack", toJson(What.Frames)}};
  if (What.Thread)
    Result["thread"] = *What.Thread;
  return Result;
}

static Object toJson(const BlockFacts &Block) {
  Object Result{{"address", Block.Address},
                {"size", Block.Size},
                {"serial", Block.Serial},
                {"live", Block.Live},
                {"allocated", toJson(Block.Allocated)}};
  setText(Result, "heap", Block.Heap);
  setText(Result, "freed_by", Block.FreedBy);
  if (!Block.Live)
    Result["freed"] = toJson(Block.Freed);
  return Result;
}

static Object toJson(const LeakFacts &Leak) {
  Array Holds;
  for (const LeakFacts::Held &Held : Leak.Holds)
    Holds.push_back(Object{{"blocks", Held.Blocks},
                           {"bytes", Held.Bytes},
                           {"stack", toJson(Held.Frames)}});
  return Object{{"class", Leak.Definite ? "definite" : "possible"},
                {"blocks", Leak.Blocks},
                {"bytes", Leak.Bytes},
                {"holds", std::move(Holds)}};
}

static Array toJson(ArrayRef<RefStory::Suspect> Suspects) {
  Array Result;
  for (const RefStory::Suspect &Suspect : Suspects) {
    Object Entry = Suspect.At ? toJson(*Suspect.At) : Object();
    setText(Entry, "reason", Suspect.Reason);
    Result.push_back(std::move(Entry));
  }
  return Result;
}

static Object toJson(const Run::Group &Group, bool Fails) {
  const Finding &Found = Group.Example;
  Object Result = toJson(Found.At);
  Result["kind"] = kindName(Found);
  Result["fingerprint"] = Found.fingerprint();
  Result["count"] = Group.Count;
  Result["pids"] = Array(Group.Pids);
  Result["fails"] = Fails;
  setText(Result, "headline", Found.Headline);
  setText(Result, "program", Found.Program);
  setText(Result, "function", Found.Function);
  setText(Result, "found", Found.Found);
  setText(Result, "owner", Group.Owner);
  setText(Result, "text", plainText(Group));
  if (const Frame *Blamed = blamedFrame(Found.primaryStack()))
    Result["location"] = toJson(*Blamed);
  if (Found.Address)
    Result["address"] = *Found.Address;
  if (Found.Signal)
    Result["signal"] = Found.Signal;
  if (Found.Block)
    Result["block"] = toJson(*Found.Block);
  if (Found.Leak)
    Result["leak"] = toJson(*Found.Leak);
  if (Found.Refs)
    Result["suspects"] = toJson(Found.Refs->Suspects);
  return Result;
}

static Object toJson(const Run::Process &Process) {
  Object Result{{"pid", Process.Pid},
                {"checked", Process.Checked},
                {"failed", Process.Failed}};
  setText(Result, "command", Process.Command);
  setText(Result, "outcome", Process.Outcome);
  if (Process.Parent)
    Result["parent"] = *Process.Parent;
  return Result;
}

void writeJson(raw_ostream &OS, const Run &Whole) {
  json::OStream Out(OS, /*IndentSize=*/1);
  Out.object([&] {
    Out.attribute("version", RecordVersion);
    Out.attribute("command", validUtf8(Whole.Command));
    Out.attribute("passed", Whole.Passed);
    Out.attribute("cause", validUtf8(Whole.Cause));
    Out.attributeObject("counters", [&] {
      for (const auto &[Name, Count] : Whole.Counters)
        Out.attribute(validUtf8(Name), Count);
    });
    Out.attributeArray("problems", [&] {
      for (const Run::Problem &Each : Whole.Problems)
        Out.value(
            Object{{"rule", Each.Rule}, {"message", validUtf8(Each.Message)}});
    });
    for (bool Notes : {false, true})
      Out.attributeArray(Notes ? "notes" : "findings", [&] {
        for (const Run::Group &Each : Whole.Groups)
          if (Each.Example.isNote() == Notes)
            Out.value(toJson(Each, Whole.fails(Each)));
      });
    Out.attributeArray("processes", [&] {
      for (const Run::Process &Each : Whole.Processes)
        Out.value(toJson(Each));
    });
  });
  OS << '\n';
}

} // namespace deadbyte
