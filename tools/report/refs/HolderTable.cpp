#include "tools/report/refs/HolderTable.h"
#include "tools/report/Names.h"
#include "tools/report/SourceFile.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/JSON.h"

using namespace llvm;

namespace deadbyte {
namespace {

/// Each is [index of a function, line].
using RawLines = std::vector<std::vector<uint64_t>>;

struct RawHolder {
  Holder Facts;
  RawLines Stores;
  RawLines Mentions;
  RawLines Installs;
};

struct RawChange {
  HolderTable::Change Facts;
  RawLines Frames;
  std::vector<uint64_t> Holders;
};

bool fromJSON(const json::Value &Value, RawHolder &Out, json::Path Path) {
  json::ObjectMapper Map(Value, Path);
  return Map && Map.mapOptional("name", Out.Facts.Name) &&
         Map.mapOptional("size", Out.Facts.StructSize) &&
         Map.mapOptional("outer_sizes", Out.Facts.OuterSizes) &&
         Map.mapOptional("offset", Out.Facts.Offset) &&
         Map.mapOptional("bytes", Out.Facts.Bytes) &&
         Map.mapOptional("container", Out.Facts.IsContainer) &&
         Map.mapOptional("given", Out.Facts.IsGiven) &&
         Map.mapOptional("installs", Out.Installs) &&
         Map.map("stores", Out.Stores) && Map.map("mentions", Out.Mentions);
}

bool fromJSON(const json::Value &Value, RawChange &Out, json::Path Path) {
  json::ObjectMapper Map(Value, Path);
  return Map && Map.map("scheme", Out.Facts.Scheme) &&
         Map.map("takes", Out.Facts.Takes) &&
         Map.mapOptional("lender", Out.Facts.Lender) &&
         Map.mapOptional("stealer", Out.Facts.Stealer) &&
         Map.map("stack", Out.Frames) && Map.map("holders", Out.Holders);
}

/// From [symbol, file].
Frame functionOf(const std::vector<std::string> &Raw) {
  Frame Function;
  if (Raw.size() == 2) {
    Function.Function = shortFunctionName(Raw[0]);
    Function.File = SourceFile(Raw[1], std::nullopt, {}).path();
    Function.IsUser = !isSystemSource(Function.File);
  }
  return Function;
}

/// A change that names one container reads the fields of that one's elements.
void noteElements(ArrayRef<uint64_t> Indices, ArrayRef<Holder *> All) {
  SmallVector<Holder *> Containers;
  SmallVector<Holder *> Fields;
  for (uint64_t Index : Indices)
    if (Index < All.size() && !All[Index]->isLocal())
      (All[Index]->IsContainer ? Containers : Fields).push_back(All[Index]);
  for (Holder *Field : Fields)
    if (Containers.size() == 1)
      Field->Containers.insert(Containers[0]);
}

} // namespace

bool isSameLine(const Frame *A, const Frame *B) {
  return A->Line == B->Line && A->File == B->File;
}

bool hasLine(ArrayRef<const Frame *> Lines, const Frame *Wanted) {
  return any_of(Lines, [&](const Frame *At) { return isSameLine(At, Wanted); });
}

std::string Holder::keepers() const {
  Stack Own;
  for (const Frame *At : Stores)
    if (At->IsUser && !hasLine(Own, At))
      Own.push_back(At);
  // A field that is set all over is a value, though a call has made it look
  // like a container.
  constexpr size_t MostInstalls = 12;
  if (isLocal() || Own.size() > 2 || Installs.size() > MostInstalls)
    return "";
  return join(map_range(Own, std::mem_fn(&Frame::str)), " or ");
}

HolderTable::HolderTable(StringRef Section) {
  for (StringRef Unit : split(Section, '\n'))
    if (auto Value = expectedToStdOptional(json::parse(Unit)))
      readUnit(*Value);
}

void HolderTable::readUnit(const json::Value &Value) {
  std::vector<std::vector<std::string>> RawFunctions;
  std::vector<RawHolder> RawHolders;
  std::vector<RawChange> RawChanges;
  std::vector<std::string> PointerMembers;
  std::vector<uint64_t> RawWrappers;
  json::Path::Root Root;
  json::ObjectMapper Map(Value, Root);
  if (!Map || !Map.map("functions", RawFunctions) ||
      !Map.map("holders", RawHolders) || !Map.map("changes", RawChanges) ||
      !Map.mapOptional("wrappers", RawWrappers) ||
      !Map.map("pointer_members", PointerMembers))
    return;

  for (const std::string &Symbol : PointerMembers)
    if (std::string Name = shortFunctionName(Symbol);
        StringRef(Name).contains("::~"))
      SmartPointers.insert(StringRef(Name).rsplit("::").first);
  auto Functions = to_vector<0>(map_range(RawFunctions, functionOf));
  for (uint64_t Index : RawWrappers)
    if (Index < Functions.size()) {
      const Frame &Wrapper = Lines.emplace_back(Functions[Index]);
      Wrappers.emplace(Wrapper.Function, Wrapper.File);
    }
  auto AddLines = [&](const RawLines &Raw, Stack &Into) {
    for (const std::vector<uint64_t> &Each : Raw)
      if (Each.size() == 2 && Each[0] < Functions.size()) {
        Lines.emplace_back(Functions[Each[0]]).Line = Each[1];
        Into.push_back(&Lines.back());
      }
  };
  std::vector<Holder *> Own;
  for (const RawHolder &Raw : RawHolders) {
    const Holder &Facts = Raw.Facts;
    Holder *&Known = Named[{Facts.Name, Facts.StructSize, Facts.Offset}];
    if (!Known || Facts.Name.empty())
      Known = &Holders.emplace_back(Facts);
    Known->IsContainer |= Facts.IsContainer;
    Known->IsGiven |= Facts.IsGiven;
    for (uint64_t Size : Facts.OuterSizes)
      if (!is_contained(Known->OuterSizes, Size))
        Known->OuterSizes.push_back(Size);
    AddLines(Raw.Stores, Known->Stores);
    AddLines(Raw.Mentions, Known->Mentions);
    AddLines(Raw.Installs, Known->Installs);
    for (const Frame *At : Known->Installs)
      Installed[{At->Function, At->Line}] = Known;
    Own.push_back(Known);
  }
  for (const RawChange &Raw : RawChanges) {
    Change Made = Raw.Facts;
    AddLines(Raw.Frames, Made.Frames);
    if (Made.Frames.empty())
      continue;
    for (uint64_t Index : Raw.Holders) {
      if (Index >= Own.size())
        continue;
      Holder &Kept = *Own[Index];
      Made.Holders.push_back(&Kept);
      Kept.IsRetained |= Made.Takes;
      if (!Made.Takes && !Kept.isCommon() &&
          !hasLine(Kept.Releases, Made.Frames.back()))
        Kept.Releases.push_back(Made.Frames.back());
    }
    noteElements(Raw.Holders, Own);
    ByLine.emplace(Made.Frames[0]->Line, Changes.size());
    Changes.push_back(std::move(Made));
  }
}

const Holder *HolderTable::containerAfter(const Frame &Allocation) const {
  auto Next = Installed.lower_bound({Allocation.Function, Allocation.Line});
  return Next != Installed.end() && Next->first.first == Allocation.Function
             ? Next->second
             : nullptr;
}

std::vector<const HolderTable::Change *>
HolderTable::changesAt(bool Takes, const Stack &Frames) const {
  std::vector<const Change *> Found;
  // Only the hooked function's own frames can come first.
  constexpr size_t MostInside = 4;
  for (size_t Start = 0; Start < std::min(Frames.size(), MostInside); ++Start)
    for (auto [Line, Index] :
         make_range(ByLine.equal_range(Frames[Start]->Line))) {
      const Change &Known = Changes[Index];
      if (Known.Takes == Takes &&
          Known.Frames.size() <= Frames.size() - Start &&
          std::equal(Known.Frames.begin(), Known.Frames.end(),
                     Frames.begin() + Start, isSameLine))
        Found.push_back(&Known);
    }
  return Found;
}

} // namespace deadbyte
