// What the rules mean in one source file: symbols, parameter numbers and byte
// offsets in place of names. The front end works this out and leaves it in the
// IR, so the passes need no AST and can run in another process.
#ifndef DEADBYTE_PLUGIN_RULES_BINDINGS_H
#define DEADBYTE_PLUGIN_RULES_BINDINGS_H

#include "abi/ModuleInfo.h"
#include "plugin/rules/Rules.h"

namespace deadbyte {

/// Adds Offset to an address, then loads Bytes from there unless that is 0.
struct Step {
  CountField Field;
  bool IsPointer = false;

  auto members() { return std::tie(Field, IsPointer); }
};

struct BoundTerm {
  /// The value of an aggregate parameter and of a global is its address.
  enum RootKind : uint8_t { Parameter, Result, Global, Integer };
  RootKind Root = Integer;
  /// The integer, or an index into Parameters.
  int64_t Number = 0;
  std::string Symbol;
  bool IsThreadLocal = false;
  std::vector<Step> Steps;
  /// Whether the final value has a signed type.
  bool IsSigned = false;

  auto members() {
    return std::tie(Root, Number, Symbol, IsThreadLocal, Steps, IsSigned);
  }
};

using BoundOperand = std::vector<BoundTerm>;

struct BoundCondition {
  BoundOperand Left;
  Comparison Compare = Comparison::NE;
  int64_t Right = 0;

  auto members() { return std::tie(Left, Compare, Right); }
};

/// What is known of the objects that a function or a watched field counts.
struct ObjectLayout {
  std::optional<CountField> Count;
  /// The source name of the type, or empty for `void *`.
  std::string StaticType;
  /// Whether the object begins with a vtable pointer.
  bool IsDynamic = false;
  /// From the object's address to `type_name`; empty if there is none.
  std::vector<Step> TypeName;

  auto members() { return std::tie(Count, StaticType, IsDynamic, TypeName); }
};

struct BoundRule {
  Role Plays = Role::Retain;
  unsigned Owner = 0;
  std::map<Key, BoundOperand> Operands;
  std::optional<BoundCondition> If;
  RuleFlags Flags;
  ObjectLayout Object;
  /// An index into UserRules, for a rule from the user's own file.
  std::optional<unsigned> UserRule;

  auto members() {
    return std::tie(Plays, Owner, Operands, If, Flags, Object, UserRule);
  }
};

/// Enough of a source parameter to find its IR arguments.
struct ParameterShape {
  enum PassingKind : uint8_t { Scalar, Aggregate, Empty, ByAddress };
  PassingKind Passing = Scalar;
  uint64_t Bytes = 0;

  auto members() { return std::tie(Passing, Bytes); }
};

struct BoundFunction {
  std::string Symbol;
  std::string SourceName;
  /// `this` comes first, if there is one.
  std::vector<ParameterShape> Parameters;
  std::vector<BoundRule> Rules;

  auto members() { return std::tie(Symbol, SourceName, Parameters, Rules); }
};

struct BoundWatch {
  /// The text of the annotation that marks each use of the field.
  std::string Mark;
  unsigned Owner = 0;
  /// Its Count is the watched field.
  ObjectLayout Object;
  std::optional<unsigned> UserRule;

  auto members() { return std::tie(Mark, Owner, Object, UserRule); }
};

struct BoundScheme {
  SchemeSettings Settings;
  /// The offsets of those `weak_links` whose struct this source file defines.
  std::vector<int64_t> WeakLinks;

  auto members() { return std::tie(Settings, WeakLinks); }
};

struct UserRule {
  /// `file:line`
  std::string Place;
  std::string Name;
  bool IsMacro = false;

  auto members() { return std::tie(Place, Name, IsMacro); }
};

struct Bindings {
  uint32_t Checks = AllChecks;
  bool ManualPoisoning = false;
  /// The presets and files, as the arguments named them.
  std::vector<std::string> RuleSources;
  std::vector<UserRule> UserRules;
  std::vector<BoundScheme> Schemes;
  std::vector<HeapSettings> Heaps;
  std::vector<BoundFunction> Functions;
  std::vector<BoundWatch> Watches;
  /// The symbols of the functions that opted out of access checks.
  std::vector<std::string> Exempt;
  /// The text of each ignore list.
  std::vector<std::string> IgnoreLists;

  auto members() {
    return std::tie(Checks, ManualPoisoning, RuleSources, UserRules, Schemes,
                    Heaps, Functions, Watches, Exempt, IgnoreLists);
  }
};

/// The global variable whose text carries the bindings.
constexpr llvm::StringLiteral BindingsSymbol = "__deadbyte_bindings";
/// Every annotation of ours begins with this.
constexpr llvm::StringLiteral AnnotationPrefix = "deadbyte:";

std::string encode(Bindings Bound);
std::optional<Bindings> decode(llvm::StringRef Text);

} // namespace deadbyte

#endif
