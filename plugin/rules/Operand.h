// The operand grammar, as it is written in rules:
//
//   condition := operand ("==" | "!=" | "<" | "<=" | ">" | ">=") integer
//   operand   := term ("*" term)*
//   term      := path | "sizeof(" (path | type) ")"
//   path      := "*"* "&"? root (("." | "->") field)*
//   root      := name | "$" position | "this" | "result" | integer
//
// Nothing here knows the program: plugin/frontend/ gives the names a meaning.
#ifndef DEADBYTE_PLUGIN_RULES_OPERAND_H
#define DEADBYTE_PLUGIN_RULES_OPERAND_H

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"
#include <cstdint>
#include <string>
#include <vector>

namespace deadbyte {

struct Term {
  enum RootKind : uint8_t { Name, Position, This, Result, Integer };
  RootKind Root = Integer;
  std::string Identifier;
  /// The position, from 0, or the integer.
  int64_t Number = 0;
  std::vector<std::string> Fields;
  unsigned Dereferences = 0;
  bool AddressOf = false;
  bool SizeOf = false;
  /// Whether the name came after `struct`, `union` or `class`.
  bool IsType = false;
};

/// The product of its terms.
using Operand = std::vector<Term>;

enum class Comparison : uint8_t { EQ, NE, LT, LE, GT, GE };

struct Condition {
  Operand Left;
  Comparison Compare = Comparison::NE;
  int64_t Right = 0;
};

llvm::Expected<Operand> parseOperand(llvm::StringRef Text);
/// A name and the fields after it, as in `obj.header.count`.
llvm::Expected<std::vector<std::string>> parsePath(llvm::StringRef Text);
llvm::Expected<Condition> parseCondition(llvm::StringRef Text);
/// Accepts C's bases, and all of both int64_t and uint64_t.
llvm::Expected<int64_t> parseInteger(llvm::StringRef Text);

} // namespace deadbyte

#endif
