// What the rules mean in one source file: marks, parameter numbers and byte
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
  bool operator==(const Step &) const = default;
};

struct BoundTerm {
  /// The value of an aggregate parameter and of a global is its address.
  enum RootKind : uint8_t { Parameter, Result, Global, Integer };
  RootKind Root = Integer;
  /// The integer, or an index into Parameters.
  int64_t Number = 0;
  std::string Symbol;
  bool IsThreadLocal = false;
  /// Whether another file may define the global.
  bool IsExternal = false;
  std::vector<Step> Steps;
  /// Whether the final value has a signed type.
  bool IsSigned = false;

  auto members() {
    return std::tie(Root, Number, Symbol, IsThreadLocal, IsExternal, Steps,
                    IsSigned);
  }
  bool operator==(const BoundTerm &) const = default;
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

  auto members() { return std::tie(Plays, Owner, Operands, If, Flags, Object); }
};

/// How a source parameter, or the result, travels in the IR.
struct ParameterShape {
  /// An aggregate comes in pieces, or by its address, or if empty not at all.
  enum PassingKind : uint8_t { Scalar, Pieces, ByAddress };
  PassingKind Passing = Scalar;
  unsigned FirstArgument = 0;
  unsigned Arguments = 1;
  /// The size of an aggregate, and where in it the first piece belongs.
  uint64_t Bytes = 0;
  uint64_t Offset = 0;

  auto members() {
    return std::tie(Passing, FirstArgument, Arguments, Bytes, Offset);
  }
};

struct BoundFunction {
  /// The text of the annotation that marks the function, or its slot, in the
  /// IR; or else its symbol.
  std::string Mark;
  std::string SourceName;
  std::string File;
  unsigned Line = 0;
  /// `this` comes first, if there is one.
  std::vector<ParameterShape> Parameters;
  ParameterShape Result;
  /// Whether a constructor or destructor may take a table after `this`.
  bool HasVirtualBases = false;
  std::vector<BoundRule> Rules;
  /// Why rules that name this function were not applied to it.
  std::vector<std::string> Misses;

  auto members() {
    return std::tie(Mark, SourceName, File, Line, Parameters, Result,
                    HasVirtualBases, Rules, Misses);
  }
};

struct BoundWatch {
  /// The text of the annotation that marks each use of the field.
  std::string Mark;
  unsigned Owner = 0;
  /// Its Count is the watched field.
  ObjectLayout Object;
  /// From the marked field to the count, which may lie deeper inside it.
  int64_t CountOffset = 0;

  auto members() { return std::tie(Mark, Owner, Object, CountOffset); }
};

struct BoundScheme {
  SchemeSettings Settings;
  /// The offsets of those `weak_links` whose struct this source file defines.
  std::vector<int64_t> WeakLinks;
  /// Whether the first has "next" in its name, and so lists all the objects.
  bool FirstLinkIsList = false;

  /// Whether objects are judged by their counts.
  bool isAudited() const { return Settings.HasTeardown || !WeakLinks.empty(); }
  auto members() { return std::tie(Settings, WeakLinks, FirstLinkIsList); }
};

struct UserRule {
  /// `file:line`
  std::string Place;
  std::string Name;
  bool Matched = false;
  bool IsMacro = false;

  auto members() { return std::tie(Place, Name, Matched, IsMacro); }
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
  /// The text of each ignore list.
  std::vector<std::string> IgnoreLists;

  auto members() {
    return std::tie(Checks, ManualPoisoning, RuleSources, UserRules, Schemes,
                    Heaps, Functions, Watches, IgnoreLists);
  }
};

/// The name of the scheme or the heap that a rule belongs to.
llvm::StringRef ownerOf(const BoundRule &Rule, const Bindings &Bound);

/// The global variable whose text carries the bindings.
constexpr llvm::StringLiteral BindingsSymbol = "__deadbyte_bindings";
/// Every annotation of ours begins with this.
constexpr llvm::StringLiteral AnnotationPrefix = "deadbyte:";
/// What DEADBYTE_NO_CHECKS expands to.
constexpr llvm::StringLiteral NoChecksMark = "deadbyte:no_checks:";

std::string encode(Bindings Bound);
std::optional<Bindings> decode(llvm::StringRef Text);

} // namespace deadbyte

#endif
