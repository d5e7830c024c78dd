#include "tools/report/Fields.h"

using namespace llvm;

namespace deadbyte {

void Fields::fail(StringRef Key, const Twine &Cause) {
  if (Failure->empty())
    *Failure = ("\"" + Prefix + Key + "\" " + Cause).str();
}

void Fields::require(StringRef Key) {
  if (!value(Key))
    fail(Key, "is missing");
}

template <typename Result>
Result Fields::get(StringRef Key, Result (json::Value::*As)() const,
                   StringRef Wanted) {
  const json::Value *Field = value(Key);
  if (!Field)
    return {};
  Result Converted = (Field->*As)();
  if (!Converted)
    fail(Key, "should be " + Wanted);
  return Converted;
}

std::optional<uint64_t> Fields::number(StringRef Key) {
  return get(Key, &json::Value::getAsUINT64, "a whole number");
}

std::optional<bool> Fields::flag(StringRef Key) {
  return get(Key, &json::Value::getAsBoolean, "true or false");
}

std::string Fields::text(StringRef Key) {
  return get(Key, &json::Value::getAsString, "a string").value_or("").str();
}

std::optional<Fields> Fields::object(StringRef Key) {
  const json::Object *Inner = get(Key, &json::Value::getAsObject, "an object");
  if (!Inner)
    return std::nullopt;
  return Fields(*Inner, *Failure, (Prefix + Key + ".").str());
}

ArrayRef<json::Value> Fields::list(StringRef Key) {
  if (const json::Array *Items = get(Key, &json::Value::getAsArray, "a list"))
    return {Items->data(), Items->size()};
  return {};
}

template <typename T, typename Read>
std::vector<T> Fields::listOf(StringRef Key,
                              std::optional<Read> (json::Value::*As)() const,
                              StringRef What) {
  std::vector<T> Result;
  for (const json::Value &Item : list(Key)) {
    if (std::optional<Read> Each = (Item.*As)())
      Result.emplace_back(*Each);
    else
      fail(Key, "should hold " + What);
  }
  return Result;
}

std::vector<std::string> Fields::texts(StringRef Key) {
  return listOf<std::string>(Key, &json::Value::getAsString, "strings");
}

std::vector<uint64_t> Fields::numbers(StringRef Key) {
  return listOf<uint64_t>(Key, &json::Value::getAsUINT64, "whole numbers");
}

std::vector<Fields> Fields::objects(StringRef Key) {
  std::vector<Fields> Result;
  for (const json::Value &Item : list(Key)) {
    if (const json::Object *Inner = Item.getAsObject())
      Result.emplace_back(*Inner, *Failure, (Prefix + Key + ".").str());
    else
      fail(Key, "should hold objects");
  }
  return Result;
}

} // namespace deadbyte
