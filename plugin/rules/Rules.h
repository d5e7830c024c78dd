// The rules as they were written, in YAML, a preset or an annotation. They name
// functions and fields; Bindings.h holds what those are in one source file.
#ifndef DEADBYTE_PLUGIN_RULES_RULES_H
#define DEADBYTE_PLUGIN_RULES_RULES_H

#include "abi/PoolHooks.h"
#include "plugin/rules/Operand.h"
#include <map>
#include <optional>
#include <tuple>

namespace deadbyte {

enum class Section : uint8_t { Refs, Heaps };

enum class Role : uint8_t {
#define DEADBYTE_ROLE(Enumerator, Section, Name, Required, Optional) Enumerator,
#include "plugin/rules/Vocabulary.def"
};

enum class Key : uint8_t {
#define DEADBYTE_KEY(Enumerator, Name) Enumerator,
#include "plugin/rules/Vocabulary.def"
};

Section sectionOf(Role Which);
llvm::StringRef nameOf(Role Which);
llvm::StringRef nameOf(Key Which);
/// Whether the key's value is a number, and not an address.
bool isQuantity(Key Which);

/// Where something was written.
struct Origin {
  enum SourceKind : uint8_t { File, Preset, Annotation };
  SourceKind Source = File;
  /// `file:line`, for a file or a preset.
  std::string Place;
  /// Clang's encoding of an annotation's location.
  uint64_t Location = 0;
};

template <typename T> struct Written {
  T Value;
  Origin Where;
};

/// Where a count lies, relative to the object's address.
struct CountField {
  int64_t Offset = 0;
  uint8_t Bytes = 0;
  bool IsSigned = false;
  /// For a bit-field, its bits within those bytes; otherwise both are 0.
  uint8_t BitOffset = 0;
  uint8_t BitWidth = 0;

  auto members() {
    return std::tie(Offset, Bytes, IsSigned, BitOffset, BitWidth);
  }
  bool operator==(const CountField &) const = default;
};

/// Fields, perhaps after the name of their struct.
using FieldPath = std::vector<std::string>;

/// A Path, or else `{offset, type}`, where 0 Bytes means a pointer's size.
struct CountRule {
  FieldPath Path;
  CountField Explicit;
};

/// Stored counts from Low to High, both included. A negative bound stands for
/// its two's complement when the count is unsigned.
struct CountRange {
  int64_t Low = 0;
  int64_t High = 0;

  auto members() { return std::tie(Low, High); }
};

/// The part of a `refs` entry that means the same in every source file.
struct SchemeSettings {
  std::string Name;
  /// The true count is the stored one plus this.
  int64_t Bias = 0;
  /// The true count at birth.
  int64_t Initial = 1;
  std::vector<CountRange> Immortal;
  /// Globs for the functions that are skipped when naming the responsible line.
  std::vector<std::string> Wrappers;
  /// `runtime`: names support for one library that is built into the runtime.
  std::string Runtime;
  /// Whether any rule has the role, even one that matched nothing here.
  bool HasDestroy = false;
  bool HasTeardown = false;
  bool HasCollect = false;
  bool HasSweep = false;

  auto members() {
    return std::tie(Name, Bias, Initial, Immortal, Wrappers, Runtime,
                    HasDestroy, HasTeardown, HasCollect, HasSweep);
  }
};

struct Scheme {
  SchemeSettings Settings;
  std::optional<Written<CountRule>> Count;
  /// Each is `struct.field`.
  std::vector<Written<FieldPath>> Watch;
  std::vector<Written<FieldPath>> WeakLinks;
  /// A path of fields from the object to a C string or an integer.
  std::optional<Written<FieldPath>> TypeName;
};

/// The part of a `heaps` entry that means the same in every source file.
struct HeapSettings {
  std::string Name;
  HeapTraits Traits;
  /// As for a scheme.
  std::vector<std::string> Wrappers;

  auto members() {
    return std::tie(Name, Wrappers, Traits.Mode, Traits.Pads, Traits.NeedsFrees,
                    Traits.BlocksArePools, Traits.KeepBegin, Traits.KeepEnd,
                    Traits.BudgetBytes, Traits.BudgetBlocks, Traits.Library,
                    Traits.HasFree, Traits.HasCreate);
  }
};

/// The keys of a function's rule that are not operands.
struct RuleFlags {
  bool Zeroed = false;
  /// `zero: keeps`
  bool ZeroKeeps = false;
  /// `reference: borrowed`
  bool Borrowed = false;

  auto members() { return std::tie(Zeroed, ZeroKeeps, Borrowed); }
};

struct FunctionRule {
  Role Plays = Role::Retain;
  /// An index into Schemes or Heaps, by the role's section.
  unsigned Owner = 0;
  /// A NamePattern. An annotation needs none.
  std::string Function;
  /// In place of Function: those that an initializer puts in `struct.field`.
  FieldPath StoredIn;
  /// In place of Function: whatever is called through `struct.field`.
  FieldPath Slot;
  std::map<Key, Written<Operand>> Operands;
  std::optional<Written<Condition>> If;
  /// Overrides the scheme's.
  std::optional<Written<CountRule>> Count;
  RuleFlags Flags;
  Origin Where;
};

struct Heap {
  HeapSettings Settings;
  /// `needs_frees`, which otherwise follows from having a `free` rule.
  std::optional<bool> NeedsFrees;
};

struct Rules {
  std::vector<Scheme> Schemes;
  std::vector<Heap> Heaps;
  std::vector<FunctionRule> Functions;
};

} // namespace deadbyte

#endif
