// Changes one value in one line of JSON. Nearly every change of raw bytes would
// be refused by the parser, and reach nothing behind it.
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/JSON.h"
#include <random>

using namespace llvm;

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" size_t LLVMFuzzerMutate(uint8_t *Data, size_t Size, size_t MaxSize);

static void listValues(json::Value &Top, std::vector<json::Value *> &Into) {
  Into.push_back(&Top);
  if (json::Array *Items = Top.getAsArray())
    for (json::Value &Each : *Items)
      listValues(Each, Into);
  if (json::Object *Fields = Top.getAsObject())
    for (auto &Each : *Fields)
      listValues(Each.second, Into);
}

static json::Value changedText(std::string Text) {
  const size_t Size = Text.size();
  Text.resize(Size + 16);
  Text.resize(LLVMFuzzerMutate(reinterpret_cast<uint8_t *>(Text.data()), Size,
                               Text.size()));
  return json::isUTF8(Text) ? Text : json::fixUTF8(Text);
}

static json::Value changedNumber(int64_t Old, std::minstd_rand &Random) {
  const uint64_t Nearby = static_cast<uint64_t>(Old) + (Random() % 5) - 2;
  const uint64_t Edge = (uint64_t{1} << (Random() % 64)) - (Random() % 2);
  const uint64_t Choices[] = {Nearby,     Random() % 4, Edge,
                              UINT64_MAX, INT64_MAX,    uint64_t{1} << 63};
  const uint64_t New = Choices[Random() % std::size(Choices)];
  return Random() % 2 ? json::Value(New) : static_cast<int64_t>(New);
}

static void change(json::Value &Old, json::Value Other,
                   std::minstd_rand &Random) {
  json::Array *Items = Old.getAsArray();
  json::Object *Fields = Old.getAsObject();
  if (Random() % 8 == 0)
    Old = std::move(Other);
  else if (Items && !Items->empty() && Random() % 2)
    Items->push_back(json::Value((*Items)[Random() % Items->size()]));
  else if (Items && !Items->empty())
    Items->erase(Items->begin() + (Random() % Items->size()));
  else if (Fields && !Fields->empty())
    Fields->erase(std::next(Fields->begin(), Random() % Fields->size()));
  else if (std::optional<StringRef> Text = Old.getAsString())
    Old = changedText(Text->str());
  else if (std::optional<bool> Flag = Old.getAsBoolean())
    Old = !*Flag;
  else
    Old = changedNumber(Old.getAsInteger().value_or(0), Random);
}

/// The reader finds a record by its first key, so that key stays out of Line.
static std::string changedLine(StringRef Line, std::minstd_rand &Random) {
  const auto [Version, Rest] = Line.split(',');
  // The parser recurses, and here nothing has limited the depth.
  if (Rest.count('[') + Rest.count('{') > 1000)
    return Line.str();
  auto Parsed = expectedToStdOptional(json::parse(("{" + Rest).str()));
  if (!Parsed)
    return Line.str();
  std::vector<json::Value *> Values;
  listValues(*Parsed, Values);
  const auto Pick = [&] { return Values[Random() % Values.size()]; };
  change(*Pick(), *Pick(), Random);
  std::string Text;
  raw_string_ostream(Text) << *Parsed;
  return (Version + "," + StringRef(Text).drop_front()).str();
}

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" size_t LLVMFuzzerCustomMutator(uint8_t *Data, size_t Size,
                                          size_t MaxSize, unsigned Seed) {
  std::minstd_rand Random(Seed);
  SmallVector<StringRef> Lines;
  toStringRef({Data, Size}).split(Lines, '\n', -1, /*KeepEmpty=*/false);
  if (Lines.empty() || Random() % 8 == 0)
    return LLVMFuzzerMutate(Data, Size, MaxSize);
  auto *Chosen = Lines.begin() + (Random() % Lines.size());
  std::string Changed;
  if (Lines.size() > 1 && Random() % 8 == 0)
    Lines.erase(Chosen);
  else if (Random() % 16 == 0)
    Lines.insert(Chosen, StringRef(Lines[Random() % Lines.size()]));
  else
    *Chosen = Changed = changedLine(*Chosen, Random);
  const std::string Whole = join(Lines, "\n").substr(0, MaxSize);
  return std::ranges::copy(Whole, Data).out - Data;
}
