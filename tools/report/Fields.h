// Typed access to the fields of a JSON object in a record. A missing field
// reads as empty. So does one of the wrong type, but the first of those is
// described in Failure, which the caller checks once, after reading everything.
#ifndef DEADBYTE_TOOLS_REPORT_FIELDS_H
#define DEADBYTE_TOOLS_REPORT_FIELDS_H

#include "llvm/Support/JSON.h"
#include <optional>
#include <string>
#include <vector>

namespace deadbyte {

class Fields {
public:
  Fields(const llvm::json::Object &Object, std::string &Failure,
         std::string Prefix = "")
      : Object(&Object), Failure(&Failure), Prefix(std::move(Prefix)) {}

  const llvm::json::Value *value(llvm::StringRef Key) const {
    return Object->get(Key);
  }
  std::optional<uint64_t> number(llvm::StringRef Key);
  std::optional<bool> flag(llvm::StringRef Key);
  std::string text(llvm::StringRef Key);
  std::vector<std::string> texts(llvm::StringRef Key);
  std::vector<uint64_t> numbers(llvm::StringRef Key);
  std::optional<Fields> object(llvm::StringRef Key);
  std::vector<Fields> objects(llvm::StringRef Key);

  void require(llvm::StringRef Key);
  void fail(llvm::StringRef Key, const llvm::Twine &Cause);

private:
  template <typename T, typename Read>
  std::vector<T> listOf(llvm::StringRef Key,
                        std::optional<Read> (llvm::json::Value::*As)() const,
                        llvm::StringRef What);
  /// Applies one of json::Value's getAs functions to a field.
  template <typename Result>
  Result get(llvm::StringRef Key, Result (llvm::json::Value::*As)() const,
             llvm::StringRef Wanted);
  llvm::ArrayRef<llvm::json::Value> list(llvm::StringRef Key);

  const llvm::json::Object *Object;
  std::string *Failure;
  std::string Prefix;
};

} // namespace deadbyte

#endif
