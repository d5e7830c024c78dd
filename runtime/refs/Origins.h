// An origin is all that the events from one call stack have in common. Each is
// kept once and numbered, so that an object's history holds only numbers.
#ifndef DEADBYTE_RUNTIME_REFS_ORIGINS_H
#define DEADBYTE_RUNTIME_REFS_ORIGINS_H

#include "runtime/refs/Rule.h"
#include "runtime/stack/Stack.h"

#ifdef __linux__
#include "runtime/refs/Table.h"
#else
#include "runtime/platform/Interned.h"
#endif

namespace deadbyte::refs {

/// Numbers a type's name, or a context that the program has set. 0 is none.
using LabelId = uint32_t;
struct Label {
  Text Name;
  long Number;
};

/// Copies Name. Returns 0 once there are too many labels.
LabelId internLabel(Text Name, long Number = 0);
Label labelAt(LabelId Id);

using OriginId = uint32_t;
constexpr unsigned OriginBits = IsHosted ? 20 : 10;

struct Origin {
  const RefRule *Rule = nullptr;
  /// A birth with none took place where its block was allocated.
  Site Where = 0;
  /// For a birth, the references that the object starts with.
  int32_t Change = 0;
  /// For a birth, the object's type; otherwise the context.
  LabelId Labelled = 0;
  RefAction Action = RefAction::Create;
#ifdef __linux__
  /// How many frames of Where belong to the origin.
  uint8_t Depth = 0;

  /// Its events on objects that have since died properly. Threads race to
  /// add to it, and it stops at MostClean: it is evidence, not a figure.
  uint32_t Clean = 0;
  /// The two answers of coarsen, once asked.
  OriginId Coarser[2] = {};

  static constexpr uint32_t MostClean = 1U << 16;
  Frames frames() const {
    Frames All = framesOf(Where);
    return {All.Data, min<unsigned>(All.Size, Depth)};
  }
#else
  Frames frames() const { return framesOf(Where); }
#endif
};

#ifdef __linux__
inline constinit Table<Origin, OriginBits> Origins;
#else
static_assert(OriginBits == Interned::NumberBits);
struct OriginList {
  const Origin &operator[](OriginId Id) const { return *List[Id].as<Origin>(); }
  Interned List;
};
inline constinit OriginList Origins;
/// What follows Action is padding.
constexpr size_t OriginBytes = offsetof(Origin, Action) + sizeof(RefAction);

/// The head is label 0, whose name is empty.
struct LabelList {
  Interned List;
  char Name;
};
inline constinit LabelList Labels{};
#endif

/// Keeps a copy of the rule, which outlives its module. As the table fills,
/// new origins get fewer frames; 0 comes back only when it is full.
OriginId internOrigin(const Origin &Made);
/// The same change with no context and few callers, or with no stack at all,
/// for an object that has met more origins than it can tally.
OriginId coarsen(OriginId Fine, bool DropStack);

} // namespace deadbyte::refs

#endif
