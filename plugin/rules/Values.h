// Reads the single values of a rules file. What is wrong with one is reported
// through the StrictYaml, and the result is then of no account.
#ifndef DEADBYTE_PLUGIN_RULES_VALUES_H
#define DEADBYTE_PLUGIN_RULES_VALUES_H

#include "common/StrictYaml.h"
#include "plugin/rules/Rules.h"

namespace deadbyte {

class ValueReader : public StrictYaml {
public:
  ValueReader(llvm::StringRef Text, const Origin &From)
      : StrictYaml(Text, From.Place), From(From) {}

  Origin origin(const Node &Value) const;
  /// Like list(), but a single mapping counts as a list of one too.
  void entries(Node &Value, Visitor Item);

  /// One word, fit for the fields of a record or a trace line.
  std::string name(Node &Value);
  std::string functionName(Node &Value);
  int64_t integer(Node &Value, int64_t Lowest = INT32_MIN,
                  int64_t Highest = INT32_MAX);
  uint32_t amount(Node &Value) { return integer(Value, 0, UINT32_MAX); }
  Written<Operand> operand(Node &Value);
  Written<Condition> condition(Node &Value);
  Written<FieldPath> path(Node &Value);
  /// `struct.field`
  Written<FieldPath> member(Node &Value);
  Written<CountRule> count(Node &Value);
  CountRange range(Node &Value);

private:
  template <typename T> T take(llvm::Expected<T> Parsed, const Node &Value);

  const Origin &From;
};

} // namespace deadbyte

#endif
