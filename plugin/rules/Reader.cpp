#include "plugin/rules/Reader.h"
#include "abi/RefHooks.h"
#include "plugin/rules/Values.h"
#include "llvm/ADT/StringExtras.h"
#include <deque>
#include <functional>

using namespace llvm;

namespace deadbyte {
namespace {

using Node = StrictYaml::Node;

constexpr size_t MaxEntries = 1000;
/// A range of an unsigned count may take two of the runtime's.
constexpr size_t MaxImmortal = RefRule::MaxImmortal / 2;

struct RoleRow {
  Role Plays;
  StringLiteral Required;
  StringLiteral Optional;
};

constexpr RoleRow Roles[] = {
#define DEADBYTE_ROLE(Enumerator, In, Name, Required, Optional)                \
  {Role::Enumerator, Required, Optional},
#include "plugin/rules/Vocabulary.def"
};

constexpr Key OperandKeys[] = {
#define DEADBYTE_KEY(Enumerator, Name) Key::Enumerator,
#include "plugin/rules/Vocabulary.def"
};

/// A key of a scheme or a heap.
template <typename Owner> struct Setting {
  StringLiteral Name;
  void (*Read)(ValueReader &In, Node &Value, Owner &Into);
};

template <typename Owner>
void readWrappers(ValueReader &In, Node &Value, Owner &Into) {
  In.list(Value, [&](Node &Item) {
    Into.Settings.Wrappers.push_back(In.functionName(Item));
  });
}

const Setting<Scheme> SchemeKeys[] = {
    {"count", [](ValueReader &In, Node &Value,
                 Scheme &Into) { Into.Count = In.count(Value); }},
    {"watch",
     [](ValueReader &In, Node &Value, Scheme &Into) {
       In.list(Value,
               [&](Node &Item) { Into.Watch.push_back(In.member(Item)); });
     }},
    {"weak_links",
     [](ValueReader &In, Node &Value, Scheme &Into) {
       In.list(Value,
               [&](Node &Item) { Into.WeakLinks.push_back(In.member(Item)); });
     }},
    {"type_name", [](ValueReader &In, Node &Value,
                     Scheme &Into) { Into.TypeName = In.path(Value); }},
    {"bias", [](ValueReader &In, Node &Value,
                Scheme &Into) { Into.Settings.Bias = In.integer(Value); }},
    {"initial",
     [](ValueReader &In, Node &Value, Scheme &Into) {
       Into.Settings.Initial = In.integer(Value, 0);
     }},
    {"immortal",
     [](ValueReader &In, Node &Value, Scheme &Into) {
       Into.Settings.Immortal.clear();
       In.list(Value, [&](Node &Item) {
         Into.Settings.Immortal.push_back(In.range(Item));
         if (Into.Settings.Immortal.size() > MaxImmortal)
           In.fail(Item, "'immortal' takes at most " + Twine(MaxImmortal) +
                             " values or ranges");
       });
     }},
    {"wrappers", readWrappers},
    {"runtime", [](ValueReader &In, Node &Value,
                   Scheme &Into) { Into.Settings.Runtime = In.name(Value); }},
};

/// Choices are in the order of the enumerators.
template <typename Enum>
Enum readEnum(ValueReader &In, Node &Value, ArrayRef<StringRef> Choices) {
  return static_cast<Enum>(find(Choices, In.choice(Value, Choices)) -
                           Choices.begin());
}

void readKeep(ValueReader &In, Node &Value, Heap &Into) {
  uint64_t Offset = 0;
  uint64_t Size = HeapTraits::Unlimited;
  auto *Scalar = dyn_cast<yaml::ScalarNode>(&Value);
  if (isa<yaml::MappingNode>(Value))
    In.mapping(Value, {{"offset", [&](Node &Is) { Offset = In.amount(Is); }},
                       {"size", [&](Node &Is) { Size = In.amount(Is); }}});
  else if (!Scalar || In.text(Value) != "all")
    Size = In.amount(Value);
  Into.Settings.Traits.KeepBegin = Offset;
  Into.Settings.Traits.KeepEnd =
      std::min<uint64_t>(Offset + Size, HeapTraits::Unlimited);
}

void readBudget(ValueReader &In, Node &Value, Heap &Into) {
  HeapTraits &Traits = Into.Settings.Traits;
  auto Bytes = [&](Node &Is) { Traits.BudgetBytes = In.amount(Is); };
  auto Blocks = [&](Node &Is) { Traits.BudgetBlocks = In.amount(Is); };
  if (isa<yaml::MappingNode>(Value))
    In.mapping(Value, {{"bytes", Bytes}, {"blocks", Blocks}});
  else
    Bytes(Value);
}

const Setting<Heap> HeapKeys[] = {
    {"mode",
     [](ValueReader &In, Node &Value, Heap &Into) {
       Into.Settings.Traits.Mode =
           readEnum<HeapMode>(In, Value, {"wrap", "replace", "observe"});
     }},
    {"pads",
     [](ValueReader &In, Node &Value, Heap &Into) {
       Into.Settings.Traits.Pads =
           readEnum<HeapPads>(In, Value, {"tail", "both", "none"});
     }},
    {"needs_frees", [](ValueReader &In, Node &Value,
                       Heap &Into) { Into.NeedsFrees = In.flag(Value); }},
    {"blocks_are_pools",
     [](ValueReader &In, Node &Value, Heap &Into) {
       Into.Settings.Traits.BlocksArePools = In.flag(Value);
     }},
    {"runtime",
     [](ValueReader &In, Node &Value, Heap &Into) {
       Into.Settings.Traits.Library = readEnum<HeapLibrary>(
           In, Value, {"none", "cpython", "pmr", "talloc"});
     }},
    {"keep", readKeep},
    {"budget", readBudget},
    {"wrappers", readWrappers},
};

/// Owns the readers of a mapping whose keys come from a table.
class KeyList {
public:
  void add(StringRef Name, std::function<void(Node &)> Read) {
    Keys.push_back({Name, Readers.emplace_back(std::move(Read))});
  }
  ArrayRef<StrictYaml::Key> keys() const { return Keys; }

private:
  std::deque<std::function<void(Node &)>> Readers;
  SmallVector<StrictYaml::Key, 24> Keys;
};

void readFunctionKey(ValueReader &In, StringRef Name, Node &Value,
                     FunctionRule &Rule) {
  for (Key Which : OperandKeys)
    if (Name == nameOf(Which))
      Rule.Operands[Which] = In.operand(Value);
  if (Name == "function")
    Rule.Function = In.functionName(Value);
  else if (Name == "stored_in")
    Rule.StoredIn = In.member(Value).Value;
  else if (Name == "slot")
    Rule.Slot = In.member(Value).Value;
  else if (Name == "if")
    Rule.If = In.condition(Value);
  else if (Name == "count")
    Rule.Count = In.count(Value);
  else if (Name == "zeroed")
    Rule.Flags.Zeroed = In.flag(Value);
  else if (Name == "zero")
    Rule.Flags.ZeroKeeps = In.choice(Value, {"frees", "keeps"}) == "keeps";
  else if (Name == "reference")
    Rule.Flags.Borrowed = In.choice(Value, {"new", "borrowed"}) == "borrowed";
}

FunctionRule readFunction(ValueReader &In, Node &Value, const RoleRow &Row) {
  FunctionRule Rule;
  Rule.Plays = Row.Plays;
  Rule.Where = In.origin(Value);
  SmallVector<StringRef> Missing;
  SplitString(Row.Required, Missing);
  SmallVector<StringRef> Names = {"function"};
  Names.append(Missing);
  SplitString(Row.Optional, Names);
  Names.append({"if", "slot", "stored_in"});

  KeyList Keys;
  for (StringRef Name : Names)
    Keys.add(Name, [&, Name](Node &Given) {
      erase(Missing, Name);
      readFunctionKey(In, Name, Given, Rule);
    });
  if (isa<yaml::ScalarNode>(Value))
    Rule.Function = In.functionName(Value);
  else
    In.mapping(Value, Keys.keys());

  std::string Quoted = "'" + nameOf(Row.Plays).str() + "' ";
  int Targets =
      !Rule.Function.empty() + !Rule.Slot.empty() + !Rule.StoredIn.empty();
  if (Rule.Where.Source == Origin::Annotation && Targets)
    In.fail(Value, "an annotation is about the function that it stands on");
  if (Rule.Where.Source != Origin::Annotation && Targets != 1)
    In.fail(Value,
            Quoted + (Targets ? "takes only one of 'function', 'slot' and "
                                "'stored_in'"
                              : "needs the key 'function'"));
  if (!Missing.empty())
    In.fail(Value, Quoted + "needs the key '" + Missing[0] + "'");
  if (Row.Plays == Role::Move &&
      Rule.Operands.contains(Key::Ptr) == Rule.Operands.contains(Key::Pool))
    In.fail(Value, Quoted + "needs either 'ptr' or 'pool'");

  Written<Operand> Result = {Operand(1), Rule.Where};
  Result.Value[0].Root = Term::Result;
  if (Row.Plays == Role::Returns)
    Rule.Operands.try_emplace(Key::Object, Result);
  if (Row.Plays == Role::Alloc || Row.Plays == Role::Realloc)
    Rule.Operands.try_emplace(Key::Result, Result);
  return Rule;
}

template <typename Owner>
void readEntry(ValueReader &In, Node &Value, Section Of,
               ArrayRef<Setting<Owner>> Settings, std::vector<Owner> &Owners,
               std::vector<FunctionRule> &Functions, StringRef Name) {
  size_t Index = Owners.size();
  if (!Name.empty())
    Index = find_if(Owners,
                    [&](const Owner &Known) {
                      return Known.Settings.Name == Name;
                    }) -
            Owners.begin();
  if (Index == MaxEntries)
    return In.fail(Value, "a section may have at most " + Twine(MaxEntries) +
                              " entries");
  Owner &Into = Index < Owners.size() ? Owners[Index] : Owners.emplace_back();

  KeyList Keys;
  Keys.add("name", [&](Node &Given) { Into.Settings.Name = In.name(Given); });
  for (const Setting<Owner> &Row : Settings)
    Keys.add(Row.Name, [&](Node &Given) { Row.Read(In, Given, Into); });
  for (const RoleRow &Row : Roles)
    if (sectionOf(Row.Plays) == Of)
      Keys.add(nameOf(Row.Plays), [&](Node &Given) {
        In.entries(Given, [&](Node &Item) {
          Functions.emplace_back(readFunction(In, Item, Row)).Owner = Index;
        });
      });
  In.mapping(Value, Keys.keys());
  if (Into.Settings.Name.empty())
    In.fail(Value, "this entry needs a 'name'");
}

/// Named is an earlier reading of the same text, which knows each entry's name
/// before its other keys are met. Without it, every entry is a new one.
Error readAll(StringRef Text, const Origin &From, Rules &Into,
              const Rules *Named) {
  ValueReader In(Text, From);
  size_t Schemes = 0;
  size_t Heaps = 0;
  auto ReadScheme = [&](Node &Entry) {
    readEntry<Scheme>(In, Entry, Section::Refs, SchemeKeys, Into.Schemes,
                      Into.Functions,
                      Named ? Named->Schemes[Schemes++].Settings.Name : "");
  };
  auto ReadHeap = [&](Node &Entry) {
    readEntry<Heap>(In, Entry, Section::Heaps, HeapKeys, Into.Heaps,
                    Into.Functions,
                    Named ? Named->Heaps[Heaps++].Settings.Name : "");
  };
  return In.read([&](Node &Root) {
    In.mapping(Root,
               {{"refs", [&](Node &All) { In.entries(All, ReadScheme); }},
                {"heaps", [&](Node &All) { In.entries(All, ReadHeap); }}});
  });
}

} // namespace

Error readRules(StringRef Text, const Origin &From, Rules &Into) {
  Rules Alone;
  if (Error Problem = readAll(Text, From, Alone, nullptr))
    return Problem;
  return readAll(Text, From, Into, &Alone);
}

bool isSetting(Section In, StringRef Name) {
  auto IsNamed = [&](const auto &Row) { return Row.Name == Name; };
  return In == Section::Refs ? any_of(SchemeKeys, IsNamed)
                             : any_of(HeapKeys, IsNamed);
}

} // namespace deadbyte
