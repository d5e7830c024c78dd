#include "tools/report/refs/Counted.h"
#include "tools/report/Names.h"
#include "tools/report/refs/Blame.h"
#include "tools/report/refs/Memories.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Demangle/Demangle.h"

using namespace llvm;

namespace deadbyte {
namespace {

// With these bounds no sum over the sites of a record can overflow.
constexpr int64_t MaxTimes = int64_t{1} << 40;
constexpr int64_t MaxCount = int64_t{1} << 32;
constexpr size_t MaxSites = 4096;
constexpr size_t MaxPointers = 256;

bool isCount(int64_t Number) {
  return Number >= -MaxCount && Number <= MaxCount;
}

struct RawSite {
  std::string Op;
  std::string Function;
  std::string Context;
  std::optional<int64_t> ContextNumber;
  const json::Value *Frames = nullptr;
  const json::Value *Kept = nullptr;
  int64_t Each = 0;
  int64_t Times = 0;
  uint64_t Order = 0;
  /// By the number of machine frames that the other objects' stacks share.
  std::vector<int64_t> Clean;
  bool IsRefused = false;
  bool IsCulprit = false;
};

bool fromJSON(const json::Value &Value, RawSite &Out, json::Path Path) {
  json::ObjectMapper Map(Value, Path);
  if (!Map)
    return false;
  Out.Frames = Value.getAsObject()->get("stack");
  Out.Kept = Value.getAsObject()->get("kept");
  return Map.map("op", Out.Op) && Map.map("each", Out.Each) &&
         Map.map("times", Out.Times) &&
         Map.mapOptional("function", Out.Function) &&
         Map.mapOptional("context", Out.Context) &&
         Map.map("context_number", Out.ContextNumber) &&
         Map.mapOptional("order", Out.Order) &&
         Map.mapOptional("clean", Out.Clean) &&
         Map.mapOptional("refused", Out.IsRefused) &&
         Map.mapOptional("culprit", Out.IsCulprit);
}

struct RawEmptier {
  Counted::Emptier Facts;
  RawSite Release;
};

bool fromJSON(const json::Value &Value, RawEmptier &Out, json::Path Path) {
  json::ObjectMapper Map(Value, Path);
  return Map && fromJSON(Value, Out.Release, Path) &&
         Map.map("size", Out.Facts.Size) &&
         Map.map("offset", Out.Facts.Offset) &&
         Map.mapOptional("offset_varies", Out.Facts.OffsetVaries) &&
         Map.mapOptional("same_type", Out.Facts.HasSameType);
}

struct RawPointer {
  Counted::Pointer Facts;
  const json::Value *Frames = nullptr;
  std::vector<RawEmptier> Emptiers;
};

bool fromJSON(const json::Value &Value, RawPointer &Out, json::Path Path) {
  json::ObjectMapper Map(Value, Path);
  if (!Map)
    return false;
  Out.Frames = Value.getAsObject()->get("allocated");
  return Map.map("size", Out.Facts.Size) &&
         Map.map("offset", Out.Facts.Offset) &&
         Map.map("times", Out.Facts.Times) &&
         Map.mapOptional("holders", Out.Facts.Holders) &&
         Map.mapOptional("emptied_by", Out.Emptiers);
}

struct RawObject {
  std::string StaticType;
  uint64_t CountBytes = 0;
  std::vector<RawSite> Sites;
  std::vector<std::vector<int64_t>> Steps;
  std::vector<RawPointer> Pointers;
};

bool readFields(const json::Value &Value, Counted &Object, RawObject &Raw,
                json::Path Path) {
  json::ObjectMapper Map(Value, Path);
  return Map && Map.mapOptional("scheme", Object.Scheme) &&
         Map.map("address", Object.Address) && Map.map("sites", Raw.Sites) &&
         Map.mapOptional("type", Object.Type) &&
         Map.mapOptional("static_type", Raw.StaticType) &&
         Map.mapOptional("dead", Object.IsDead) &&
         Map.mapOptional("unseen", Object.IsUnseen) &&
         Map.mapOptional("threads", Object.HasThreads) &&
         Map.mapOptional("since_checkpoint", Object.IsSinceCheckpoint) &&
         Map.mapOptional("count_size", Raw.CountBytes) &&
         Map.map("count", Object.Count) && Map.map("owners", Object.Owners) &&
         Map.mapOptional("drift", Object.Drift) &&
         Map.mapOptional("latest", Raw.Steps) &&
         Map.mapOptional("refused_holder", Object.RefusedHolder) &&
         Map.mapOptional("pointers", Raw.Pointers) &&
         Map.mapOptional("held_at", Object.HeldAt);
}

/// Needs the sites read.
bool readSteps(const RawObject &Raw, Counted &Object) {
  // A count that could not be read is taken to be where the last step left it.
  int64_t Count = 0;
  for (const std::vector<int64_t> &Step : Raw.Steps) {
    if (Step.size() < 2 || static_cast<uint64_t>(Step[0]) >= Raw.Sites.size() ||
        (Step.size() > 2 && !isCount(Step[2])))
      return false;
    Object.Latest.push_back({static_cast<size_t>(Step[0]),
                             Step.size() > 2 ? Step[2] : Count,
                             static_cast<uint64_t>(Step[1])});
    Count = Object.countAfter(Object.Latest.back());
  }
  uint64_t Events = 0;
  for (const Counted::Site &Site : Object.Sites)
    Events += Site.IsRefused ? 0 : Site.Times;
  Object.EarlierSteps = Events - std::min<uint64_t>(Events, Raw.Steps.size());
  bool WasDestroyed =
      !Raw.Steps.empty() && Raw.Sites[Raw.Steps.back()[0]].Op == "destroy";
  if (Object.IsDead && Raw.CountBytes != 0)
    Object.Count = WasDestroyed ? Count : 0;
  return true;
}

std::optional<RefAction> operationNamed(StringRef Name) {
  const auto *Found = find(RefActionNames, Name);
  if (Found == std::end(RefActionNames))
    return std::nullopt;
  return static_cast<RefAction>(Found - RefActionNames);
}

void addSourceFacts(Counted::Site &Site, const HolderTable &Table,
                    const Counted &Object) {
  // Then a variable has only lent the pointer.
  const bool IsKeptInHeap = Site.Each > 0 && !Site.KeptIn.value_or("").empty();
  for (const HolderTable::Change *Row :
       Table.changesAt(Site.Each > 0, Site.Frames)) {
    for (const Holder *Kept : Row->Holders)
      if (Object.isTelling(*Kept) && !Site.touches(*Kept) &&
          !(IsKeptInHeap && Kept->isLocal()))
        Site.Holders.push_back(Kept);
    if (Site.Lender.empty())
      Site.Lender = shortFunctionName(Row->Lender);
    if (Site.Stealer.empty())
      Site.Stealer = shortFunctionName(Row->Stealer);
  }
}

Expected<Counted::Site> readSite(const Record &From, const RawSite &Raw,
                                 const Counted &Object, Symbolizer &Symbols) {
  std::optional<RefAction> Op = operationNamed(Raw.Op);
  if (!Op)
    return From.error("unknown operation '" + Raw.Op + "' in refs");
  if (Raw.Times < 0 || Raw.Times > MaxTimes || !isCount(Raw.Each) ||
      std::abs(Raw.Each) > MaxTimes / std::max<int64_t>(Raw.Times, 1))
    return From.error("a tally in refs is out of range");
  if (*Op == RefAction::Destroy && Raw.Each != 0)
    return From.error("a 'destroy' in refs changes the count");
  Expected<Stack> Frames = Symbols.stack(From, Raw.Frames);
  if (!Frames)
    return Frames.takeError();

  Counted::Site Site{.Op = *Op,
                     .Callee = Raw.Function.empty() ? Raw.Op : Raw.Function,
                     .Context = Raw.Context,
                     .Inner = {},
                     .Frames = *Frames,
                     .Holders = {},
                     .KeptIn = {},
                     .Lender = {},
                     .Stealer = {},
                     .Each = Raw.Each,
                     .Times = Raw.Times,
                     .Order = Raw.Order,
                     .IsWatched = Raw.Function.empty(),
                     .IsRefused = Raw.IsRefused,
                     .IsCulprit = Raw.IsCulprit};
  if (Raw.Kept) {
    Expected<Stack> Allocated = Symbols.stack(From, Raw.Kept);
    if (!Allocated)
      return Allocated.takeError();
    Site.KeptIn = memoryOf(*Allocated, Object);
  }
  if (Raw.ContextNumber.value_or(0) != 0)
    Site.Context += ":" + itostr(*Raw.ContextNumber);
  if (*Op == RefAction::Retain || *Op == RefAction::Release)
    for (const HolderTable *Table : Object.Tables)
      addSourceFacts(Site, *Table, Object);
  blame(Site, Object);
  size_t MachineFrame =
      count_if(Site.Inner, [](const Frame *At) { return !At->Inlined; });
  if (MachineFrame < Raw.Clean.size())
    Site.Clean = std::clamp<int64_t>(Raw.Clean[MachineFrame], 0, MaxTimes);
  return Site;
}

Expected<Counted::Pointer> readPointer(const Record &From,
                                       const RawPointer &Raw,
                                       const Counted &Object,
                                       Symbolizer &Symbols) {
  Counted::Pointer Found = Raw.Facts;
  if (Error Failed = Symbols.stack(From, Raw.Frames).moveInto(Found.Allocated))
    return Failed;
  Found.In = memoryOf(Found.Allocated, Object);
  Found.Container = containerOf(Found.Allocated, Object);
  dropAllocators(Found.Allocated);
  Found.Times = std::clamp<int64_t>(Found.Times, 1, MaxCount);
  for (auto [Emptier, RawRelease] : Raw.Emptiers) {
    Expected<Counted::Site> Release =
        readSite(From, RawRelease, Object, Symbols);
    if (!Release)
      return Release.takeError();
    Emptier.At = Release->at();
    Emptier.Times = Release->Times;
    if (Emptier.At && Release->KeptIn == Found.In)
      Found.Emptiers.push_back(Emptier);
  }
  return Found;
}

/// C++ gives the mangled name of a dynamic type, which for a shared_ptr is that
/// of the control block.
std::string readableType(StringRef Name) {
  if (!Name.starts_with("_ZTS"))
    return Name.str();
  std::string Demangled = demangle(Name);
  StringRef Type = Demangled;
  Type.consume_front("typeinfo name for ");
  if (Type.contains("::_Sp_counted_") || Type.contains("::__shared_ptr_")) {
    Type = Type.split('<').second;
    int Depth = 0;
    Type = Type.take_until([&](char Next) {
      Depth += (Next == '<' || Next == '(') - (Next == '>' || Next == ')');
      return Depth < 0 || (Depth == 0 && Next == ',');
    });
    Type.consume_back("*");
  }
  Type.consume_front("(anonymous namespace)::");
  return Type.str();
}

/// Tallies come in no order once steps have been folded into them.
void sortSites(Counted &Object) {
  auto Indices = to_vector(seq(Object.Sites.size()));
  sort(Indices, [&](size_t A, size_t B) {
    auto Rank = [&](size_t Index) {
      const Counted::Site &Site = Object.Sites[Index];
      return std::tuple(Site.Op != RefAction::Create, Site.IsRefused,
                        Object.EarlierSteps ? Site.Order : 0, Index);
    };
    return Rank(A) < Rank(B);
  });
  std::vector<Counted::Site> Sorted;
  std::vector<size_t> NewIndex(Indices.size());
  for (size_t Index : Indices) {
    NewIndex[Index] = Sorted.size();
    Sorted.push_back(std::move(Object.Sites[Index]));
  }
  Object.Sites = std::move(Sorted);
  for (Counted::Step &Step : Object.Latest)
    Step.SiteIndex = NewIndex[Step.SiteIndex];
}

} // namespace

std::string Counted::Site::function() const {
  if (!at())
    return "unknown code";
  return at()->Function.empty() ? at()->place() : at()->Function;
}

bool Counted::Site::isStoredIn(const Holder &Kept) const {
  return Each > 0 && Holders.empty() && any_of(Frames, [&](const Frame *At) {
           return hasLine(Kept.Stores, At);
         });
}

bool Counted::isTelling(const Holder &Kept) const {
  return !Kept.isCommon() &&
         (Kept.Stores.empty() || any_of(Kept.Stores, [&](const Frame *At) {
            return isResponsible(*At, *this);
          }));
}

int64_t Counted::timesFilled(const Holder &Kept) const {
  int64_t Filled = 0;
  for (const Site &Each : Sites)
    if (Each.Each > 0 && !Each.IsRefused &&
        (Each.touches(Kept) || Each.isStoredIn(Kept)))
      Filled += Each.change();
  return Filled;
}

const Counted::Site *Counted::firstTaker() const {
  if (IsSinceCheckpoint || Sites.empty() || Sites[0].Op != RefAction::Create)
    return nullptr;
  if (Sites[0].Each != 0)
    return Sites.data();
  // The count starts at zero, or the object came from a call.
  bool IsKnown =
      EarlierSteps == 0 && Latest.size() > 1 && Latest[1].CountBefore == 0;
  return IsKnown ? &Sites[Latest[1].SiteIndex] : nullptr;
}

int64_t Counted::countAfter(const Step &Made) const {
  const Site &By = Sites[Made.SiteIndex];
  return Made.CountBefore + (By.Op == RefAction::HandOver ? 0 : By.Each);
}

Expected<Counted> readCounted(const Record &From, const json::Value &Value,
                              Symbolizer &Symbols) {
  Counted Object;
  RawObject Raw;
  json::Path::Root Root("refs");
  if (!readFields(Value, Object, Raw, Root))
    return From.error(toString(Root.getError()));
  // A count that has been overwritten says nothing.
  if (!isCount(Object.Count.value_or(0)))
    Object.Count.reset();
  if (Raw.Sites.size() > MaxSites || Raw.Pointers.size() > MaxPointers ||
      !isCount(Object.Owners.value_or(0)))
    return From.error("refs has too many sites, or a count out of range");

  for (StringRef Text :
       split(Value.getAsObject()->getString("wrappers").value_or(""), ',')) {
    Expected<GlobPattern> Wrapper = GlobPattern::create(Text);
    if (!Wrapper)
      return From.error("wrappers in refs: " + toString(Wrapper.takeError()));
    if (!Text.empty())
      Object.Wrappers.push_back(std::move(*Wrapper));
  }
  for (const Module &Mod : From.Modules)
    Object.Tables.push_back(&Symbols.holders(Mod));
  for (const RawSite &Each : Raw.Sites) {
    Expected<Counted::Site> Site = readSite(From, Each, Object, Symbols);
    if (!Site)
      return Site.takeError();
    Object.Sites.push_back(std::move(*Site));
  }
  for (Counted::Site &Site : Object.Sites)
    if (Site.Op == RefAction::Create)
      blameConstructorsCaller(Site, Object);
  for (const RawPointer &Each : Raw.Pointers)
    if (Error Failed = readPointer(From, Each, Object, Symbols)
                           .moveInto(Object.Pointers.emplace_back()))
      return Failed;
  if (!readSteps(Raw, Object))
    return From.error("a step in refs is not [site, holder, count]");
  Object.Type = readableType(Object.Type);
  if (StringRef Static = Raw.StaticType; Object.Type.empty() &&
                                         !Static.contains(Object.Scheme) &&
                                         !Static.starts_with("std::"))
    Object.Type = Static;
  mergeMemories(Object);
  sortSites(Object);
  return Object;
}

} // namespace deadbyte
