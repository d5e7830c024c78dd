#include "tools/report/Finding.h"
#include "abi/Abi.h"

#include "tools/report/Fields.h"
#include "tools/report/refs/Explain.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/GlobPattern.h"
#include "llvm/Support/xxhash.h"

using namespace llvm;

namespace deadbyte {

const Stack &Finding::primaryStack() const {
  if (!Block || (!At.Frames.empty() && Found.empty() && !Leak))
    return At.Frames;
  if (!Block->Freed.Frames.empty() && Kind == "write-after-free")
    return Block->Freed.Frames;
  return Block->Allocated.Frames.empty() ? At.Frames : Block->Allocated.Frames;
}

std::string Finding::fingerprint() const {
  std::string Identity = Kind;
  auto Add = [&](const Frame *Place) {
    Identity += '\n';
    if (Place)
      Identity += Place->str() + ":" + utostr(Place->Column);
  };
  // Library frames are left out: their offsets differ between machines.
  const Stack &Primary = primaryStack();
  bool HasUser = any_of(Primary, [](const Frame *F) { return F->IsUser; });
  const Frame *Previous = nullptr;
  for (const Frame *Each : Primary)
    if ((Each->IsUser || !HasUser) && std::exchange(Previous, Each) != Each)
      Add(Each);
  if (Primary.empty())
    Identity += Headline;
  if (Block) {
    Add(blamedFrame(Block->Allocated.Frames));
    Add(blamedFrame(Block->Freed.Frames));
  }
  if (Leak && !Leak->Definite)
    Identity += "possible";
  Identity += utostr(Signal);
  return utohexstr(xxh3_64bits(Identity), /*LowerCase=*/true, /*Width=*/16);
}

namespace {

class FindingReader {
public:
  FindingReader(const Record &From, Symbolizer &Symbols)
      : From(From), Symbols(Symbols) {}
  Expected<Finding> read();

private:
  Stack stack(const Fields &Holder);
  Event event(Fields &Holder) {
    return {Holder.number("thread"), stack(Holder)};
  }
  /// The runtime may have passed on a call that came back to it as malloc.
  Event heapEvent(Fields &Holder) {
    Event Made = event(Holder);
    erase_if(Made.Frames, std::mem_fn(&Frame::IsOwn));
    return Made;
  }
  BlockFacts block(Fields &Block);
  LeakFacts leak(Fields &Leak);

  const Record &From;
  Symbolizer &Symbols;
  std::string Failure;
  std::string StackFailure;
};

} // namespace

Stack FindingReader::stack(const Fields &Holder) {
  Expected<Stack> Frames = Symbols.stack(From, Holder.value("stack"));
  if (Frames)
    return std::move(*Frames);
  StackFailure = toString(Frames.takeError());
  return {};
}

BlockFacts FindingReader::block(Fields &Block) {
  BlockFacts Facts;
  Facts.Address = Block.number("address").value_or(0);
  Facts.Size = Block.number("size").value_or(0);
  Facts.Serial = Block.number("serial").value_or(0);
  Facts.Heap = Block.text("heap");
  Facts.Live = Block.flag("live").value_or(true);
  Facts.FreedBy = Block.text("freed_by");
  if (std::optional<Fields> Allocated = Block.object("allocated"))
    Facts.Allocated = heapEvent(*Allocated);
  if (std::optional<Fields> Freed = Block.object("freed"))
    Facts.Freed = heapEvent(*Freed);
  return Facts;
}

LeakFacts FindingReader::leak(Fields &Leak) {
  LeakFacts Facts;
  std::string Class = Leak.text("class");
  if (Class != "definite" && Class != "possible")
    Leak.fail("class", R"(should be "definite" or "possible")");
  Facts.Definite = Class != "possible";
  Facts.Blocks = Leak.number("blocks").value_or(0);
  Facts.Bytes = Leak.number("bytes").value_or(0);
  for (Fields Held : Leak.objects("holds"))
    Facts.Holds.push_back({Held.number("blocks").value_or(0),
                           Held.number("bytes").value_or(0),
                           heapEvent(Held).Frames});
  return Facts;
}

static SpoiledBytes readBytes(Fields &Bytes) {
  SpoiledBytes Facts;
  Facts.Address = Bytes.number("address").value_or(0);
  if (!tryGetFromHex(Bytes.text("hex"), Facts.Actual))
    Bytes.fail("hex", "should be hex digits");
  if (!tryGetFromHex(Bytes.text("expected"), Facts.Expected) ||
      Facts.Expected.size() != Facts.Actual.size())
    Bytes.fail("expected", "should be as many hex digits as \"hex\"");
  return Facts;
}

/// A pool's own functions count as a library's, so that their caller is blamed.
static void passBlame(Stack &Frames, StringRef Wrappers, Symbolizer &Symbols) {
  for (const Frame *&Each : Frames) {
    auto Matches = [&](StringRef Text) {
      std::optional<GlobPattern> Glob =
          expectedToOptional(GlobPattern::create(Text));
      return !Text.empty() && Glob && Glob->match(Each->Function);
    };
    if (Each->IsUser && none_of(split(Wrappers, ','), Matches))
      return;
    if (Each->IsUser)
      Each = Symbols.asLibrary(Each);
  }
}

Expected<Finding> FindingReader::read() {
  Fields Top(From.Fields, Failure);
  Finding Found;
  if (From.Type != "note") {
    Top.require("kind");
    Found.Kind = Top.text("kind");
    if (!is_contained(KindNames, StringRef(Found.Kind)))
      Top.fail("kind", "is not a kind of finding: " + Found.Kind);
  }
  Top.require("headline");
  Found.Headline = Top.text("headline");
  Found.Pid = Top.number("pid").value_or(0);
  Found.Program = Top.text("program");
  Found.Address = Top.number("address");
  Found.At = event(Top);
  Found.Function = Top.text("function");
  Found.Found = Top.text("found");
  Found.Signal = Top.number("signal").value_or(0);
  Found.Notes = Top.texts("notes");
  if (std::optional<Fields> Block = Top.object("block")) {
    Found.Block = block(*Block);
    std::string Wrappers = Block->text("wrappers");
    for (Event *Each :
         {&Found.At, &Found.Block->Allocated, &Found.Block->Freed})
      passBlame(Each->Frames, Wrappers, Symbols);
  }
  if (std::optional<Fields> Bytes = Top.object("bytes"))
    Found.Bytes = readBytes(*Bytes);
  if (std::optional<Fields> Leak = Top.object("leak"))
    Found.Leak = leak(*Leak);
  if (!Failure.empty())
    return From.error(Failure);
  if (!StackFailure.empty())
    return createStringError(StackFailure);

  if (Top.value("refs") || Top.value("freed_with")) {
    Expected<RefStory> Story = explainRefs(From, Found, Symbols);
    if (!Story)
      return Story.takeError();
    if (!Story->History.empty())
      Found.Refs = std::move(*Story);
  }
  for (const Module &Mod : From.Modules)
    if (StringRef Problem = Symbols.problem(Mod); !Problem.empty())
      Found.MissingSymbols.push_back(
          (Mod.Path.empty() ? "the program" : Mod.Path) +
          (Mod.BuildId.empty() ? "" : " (build ID " + Mod.BuildId + ")") +
          ": " + Problem.str());
  return Found;
}

Expected<Finding> readFinding(const Record &From, Symbolizer &Symbols) {
  return FindingReader(From, Symbols).read();
}

} // namespace deadbyte
