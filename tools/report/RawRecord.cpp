#include "tools/report/RawRecord.h"

#include "abi/RawRecord.h"
#include "abi/RefHooks.h"
#include "tools/report/Wording.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Endian.h"
#include <map>

using namespace llvm;

namespace deadbyte {
namespace {

/// An item's bytes, read from the front.
class Bytes {
public:
  Bytes(StringRef Rest, bool &IsWhole) : Rest(Rest), IsWhole(IsWhole) {}

  bool empty() const { return Rest.empty(); }
  uint32_t word() { return take<uint32_t>(); }
  int32_t signedWord() { return take<int32_t>(); }
  uint8_t byte() { return take<uint8_t>(); }
  /// Up to a terminator, or to the end.
  std::string text() {
    StringRef Taken;
    std::tie(Taken, Rest) = Rest.split('\0');
    return validUtf8(Taken);
  }
  /// All the words that are left.
  json::Array stack() {
    json::Array Frames;
    while (!empty())
      Frames.push_back(json::Array{0, word()});
    return Frames;
  }
  json::Object event() {
    const uint32_t Thread = word();
    return json::Object{{"thread", Thread}, {"stack", stack()}};
  }

private:
  template <typename Integer> Integer take() {
    const StringRef Taken = Rest.take_front(sizeof(Integer));
    Rest = Rest.substr(sizeof(Integer));
    if (Taken.size() == sizeof(Integer))
      return support::endian::read<Integer>(Taken.data(), endianness::little);
    IsWhole = false;
    return 0;
  }

  StringRef Rest;
  bool &IsWhole;
};

class Items {
public:
  /// False unless Raw is letters, each with an even number of hex digits.
  bool parse(StringRef Raw);
  json::Object fields();
  /// Whether all that fields() needed was there.
  bool isWhole() const { return IsWhole; }

private:
  bool has(RawItem Item) const { return All.contains(Item); }
  Bytes get(RawItem Item, size_t Index = 0);
  json::Object block();
  json::Object site(size_t Index, uint32_t Origin, uint32_t Times);
  json::Object refs();

  std::map<RawItem, std::vector<std::string>> All;
  bool IsWhole = true;
};

} // namespace

bool Items::parse(StringRef Raw) {
  while (!Raw.empty()) {
    const char Letter = Raw.front();
    const StringRef Hex = Raw.drop_front().take_while(isHexDigit);
    if (!isAlpha(Letter) || isHexDigit(Letter) || Hex.size() % 2)
      return false;
    All[static_cast<RawItem>(Letter)].push_back(fromHex(Hex));
    Raw = Raw.drop_front(1 + Hex.size());
  }
  return true;
}

Bytes Items::get(RawItem Item, size_t Index) {
  auto Found = All.find(Item);
  if (Found != All.end() && Index < Found->second.size())
    return {Found->second[Index], IsWhole};
  IsWhole = false;
  return {"", IsWhole};
}

json::Object Items::block() {
  Bytes Words = get(RawItem::Block);
  json::Object Block{{"heap", get(RawItem::Heap).text()},
                     {"live", !has(RawItem::Freed)},
                     {"allocated", get(RawItem::Allocated).event()},
                     {"freed_by", get(RawItem::FreedBy).text()}};
  for (const char *Key : {"address", "size", "serial"})
    Block[Key] = Words.word();
  IsWhole &= Words.empty();
  if (has(RawItem::Freed))
    Block["freed"] = get(RawItem::Freed).event();
  return Block;
}

/// From the origin at Index, whose number on the board is Origin.
json::Object Items::site(size_t Index, uint32_t Origin, uint32_t Times) {
  Bytes Facts = get(RawItem::Origin, Index);
  json::Object Site = get(RawItem::Site, Index).event();
  Site["each"] = Facts.signedWord();
  Site["times"] = Times;
  Site["order"] = Origin;
  Facts.word();
  const uint8_t Action = Facts.byte();
  if (Action >= std::size(RefActionNames)) {
    IsWhole = false;
    return Site;
  }
  Site["op"] = RefActionNames[Action];
  if (static_cast<RefAction>(Action) == RefAction::Create)
    return Site;
  Bytes Rule = get(RawItem::Rule, Index);
  Rule.text();
  Site["function"] = Rule.text();
  Bytes Context = get(RawItem::Label, Index);
  Site["context_number"] = Context.signedWord();
  Site["context"] = Context.text();
  return Site;
}

json::Object Items::refs() {
  constexpr unsigned OriginBits = 10;
  json::Object Refs{{"address", get(RawItem::Object).word()}};
  if (has(RawItem::Count))
    Refs["count"] = get(RawItem::Count).signedWord();

  // The first origin is the birth, whose label is the type.
  Bytes Rule = get(RawItem::Rule);
  Refs["scheme"] = Rule.text();
  Rule.text();
  Refs["static_type"] = Rule.text();
  Refs["wrappers"] = Rule.text();
  Bytes Type = get(RawItem::Label);
  Type.word();
  Refs["type"] = Type.text();

  Bytes History = get(RawItem::History);
  Refs["dead"] = History.word() % 2 != 0;
  const uint32_t TallyCount = History.word();
  std::pair<uint32_t, int32_t> Steps[RawSteps];
  for (auto &[Bits, Count] : Steps) {
    Bits = History.word();
    Count = History.signedWord();
  }
  json::Array Sites;
  std::map<uint32_t, size_t> IndexOf;
  while (!History.empty() && IsWhole) {
    const uint32_t Origin = History.word();
    IndexOf[Origin] = Sites.size();
    Sites.push_back(site(Sites.size(), Origin, History.word()));
  }
  IsWhole &= Sites.size() == TallyCount;

  json::Array Latest;
  for (auto [Bits, Count] : Steps) {
    const uint32_t Origin = Bits % (1U << OriginBits);
    if (!Origin)
      continue;
    IsWhole &= IndexOf.contains(Origin);
    json::Array Step{IndexOf[Origin], Bits >> OriginBits};
    if (Count != INT32_MIN)
      Step.push_back(Count);
    Latest.push_back(std::move(Step));
  }

  Bytes Judgement = get(RawItem::Judgement);
  Refs["drift"] = Judgement.signedWord();
  if (const uint32_t Refused = Judgement.word()) {
    json::Object Site = site(Sites.size(), Refused, 1);
    Site["refused"] = true;
    Sites.push_back(std::move(Site));
  }
  Refs["sites"] = std::move(Sites);
  Refs["latest"] = std::move(Latest);
  return Refs;
}

json::Object Items::fields() {
  json::Object Fields{{"headline", get(RawItem::Headline).text()},
                      {"modules", json::Array{json::Object{}}}};
  if (has(RawItem::Address))
    Fields["address"] = get(RawItem::Address).word();
  if (has(RawItem::Function))
    Fields["function"] = get(RawItem::Function).text();
  if (has(RawItem::Found))
    Fields["found"] = get(RawItem::Found).text();
  if (has(RawItem::Thread) || has(RawItem::Stack)) {
    Fields["thread"] = get(RawItem::Thread).word();
    Fields["stack"] = get(RawItem::Stack).stack();
  }
  if (has(RawItem::Block))
    Fields["block"] = block();
  if (has(RawItem::History))
    Fields["refs"] = refs();
  return Fields;
}

Error expandRawRecord(json::Object &Record) {
  const json::Value *Raw = Record.get("raw");
  if (!Raw)
    return Error::success();
  Items Read;
  const bool IsValid = Raw->getAsString() && Read.parse(*Raw->getAsString());
  json::Object Fields = Read.fields();
  if (!IsValid || !Read.isWhole())
    return createStringError("\"raw\" is garbled, or has lost characters");
  Record.erase("raw");
  Fields["type"] = Record.getString("kind") == "note" ? "note" : "finding";
  for (auto &[Key, Value] : Fields)
    Record[Key] = std::move(Value);
  return Error::success();
}

} // namespace deadbyte
