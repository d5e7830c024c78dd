// What the plugin tells the runtime about a custom allocator and its calls. A
// function that has a rule becomes:
//
//   struct { uintptr_t Scratch[PoolScratchWords]; PoolCall Call; } Hook;
//   Hook.Call = {its operands};
//   if (__deadbyte_pool_enter_ROLE(&Hook, &Rule))
//     do
//       run the body, with the pointer and the sizes that Call now holds;
//     while (__deadbyte_pool_leave_ROLE(&Hook));
//   return Hook.Call.Result;
#ifndef DEADBYTE_ABI_POOLHOOKS_H
#define DEADBYTE_ABI_POOLHOOKS_H

#include <stdint.h>

namespace deadbyte {

enum class HeapMode : uint8_t { Wrap, Replace, Observe };
enum class HeapPads : uint8_t { Tail, Both, None };
/// `runtime`: support for one library that is built into the runtime.
enum class HeapLibrary : uint16_t { None, CPython, Pmr, Talloc };

struct HeapTraits {
  static constexpr uint32_t Unlimited = UINT32_MAX;

  HeapMode Mode = HeapMode::Wrap;
  HeapPads Pads = HeapPads::Tail;
  /// Whether a block that is never freed is a leak.
  bool NeedsFrees = false;
  /// Whether a block can own others, which its free takes with it.
  bool BlocksArePools = false;
  /// The bytes of a block that are never filled and stay valid after its free.
  uint32_t KeepBegin = 0;
  uint32_t KeepEnd = 0;
  /// The most that one pool's quarantine holds.
  uint32_t BudgetBytes = Unlimited;
  uint32_t BudgetBlocks = Unlimited;
  HeapLibrary Library = HeapLibrary::None;
  /// Whether any rule has the role, even one that matched nothing here.
  bool HasFree = false;
  bool HasCreate = false;

  /// Whether the allocator is known never to read its blocks, or to run code
  /// that does. They then keep their poison when it has them back.
  bool keepsPoison() const { return Library == HeapLibrary::Pmr; }
};

enum class PoolRole : uint8_t {
#define DEADBYTE_POOL_ROLE(Role, Name, Hooks) Role,
#include "abi/PoolRoles.def"
#undef DEADBYTE_POOL_ROLE
};

enum PoolRuleFlag : uint32_t {
  // Which operands the rule has, apart from those that its role requires.
  HasPool = 1U << 0,
  HasPtr = 1U << 1,
  HasOldSize = 1U << 2,
  HasOther = 1U << 3,
  // What the runtime can change.
  CanSetSize = 1U << 4,
  CanSetResult = 1U << 5,
  // What the function is like.
  IsZeroed = 1U << 6,
  KeepsAtZero = 1U << 7,
  NeverReturnsNull = 1U << 8,
  /// Its definition was built without the rules, so some calls may go unseen.
  IsPrebuilt = 1U << 9,
  /// The pool, or whether the call counts, is known only when it returns.
  PoolComesLater = 1U << 10,
  CanRefuse = 1U << 11,
  /// A free that never reads its block can be handed one full of poison.
  IgnoresBytes = 1U << 12,
};

constexpr unsigned MaxSavedArguments = 6;

/// The part of a rule that is laid out alike on every target.
struct PoolRuleFacts {
  uint32_t Flags = 0;
  /// The most that the size parameter holds, or that the function accepts.
  uint32_t LargestCount = 0;
  PoolRole Role = PoolRole::Alloc;
  uint8_t SavedArguments = 0;
  /// A bit for each saved argument that is a pointer, but not the pool.
  uint8_t SavedPointers = 0;
  /// A bit for each of the first words of PoolCall that the function leaves to
  /// the first hook to clear. Only firmware does, to save the code.
  uint8_t Unset = 0;
};

/// Makes the real free that a call put off. Saved has its other arguments.
using PoolReplay = void (*)(uintptr_t Ptr, uintptr_t Size,
                            const uintptr_t *Saved);

#ifdef __linux__
struct PoolRule {
  /// The runtime's own, and null at first.
  void *State;
  const char *Heap;
  const char *Function;
  /// Globs with commas between, for functions that reports do not blame.
  const char *Wrappers;
  /// Null unless the function frees, and can do that later just as well.
  PoolReplay Replay;
  /// __deadbyte_pool_families if blocks are pools, or else null.
  const struct PoolFamilies *Families;
  HeapTraits Traits;
  PoolRuleFacts Facts;

  const PoolRule &shared() const { return *this; }
  const HeapTraits &traits() const { return Traits; }
  const char *function() const { return Function; }
};
#else
namespace pool {
struct Hook;
} // namespace pool

/// In firmware, a module's rules for one heap share these. They are constant.
struct SharedByRules {
  const char *Heap;
  /// __deadbyte_pool_measures if a function resizes, or is told a block's size,
  /// an alignment or a unit, or if blocks have front pads. Otherwise null.
  const struct PoolMeasures *Measures;
  const struct PoolFamilies *Families;
  HeapTraits Traits;
};

struct PoolRule {
  const SharedByRules *Shared;
  PoolReplay Replay;
  /// Firmware has one pair of entry points, __deadbyte_pool_enter and _leave,
  /// which find the role's code here: __deadbyte_pool_enterAlloc and the like.
  bool (*Enter)(pool::Hook &This);
  bool (*Leave)(pool::Hook &This);
  PoolRuleFacts Facts;

  const SharedByRules &shared() const { return *Shared; }
  const HeapTraits &traits() const { return Shared->Traits; }
  /// Only a free and a realloc have their names, since only they can be wrong.
  const char *function() const {
    return reinterpret_cast<const char *>(this + 1);
  }
};
#endif

/// Room for what the runtime keeps from one hook to the next.
constexpr unsigned PoolScratchWords = 21;

/// An operand that the rule lacks is 0.
struct PoolCall {
  uintptr_t Pool;
  uintptr_t Ptr;
  uintptr_t Size;
  /// What a free or a realloc says of the size of Ptr.
  uintptr_t OldSize;
  /// Size can change only in steps of this.
  uintptr_t Unit;
  uintptr_t Align;
  /// `parent` or `to`.
  uintptr_t Other;
  uintptr_t Result;
  /// Whether an `if` that mentions the result holds. The first hook sets it.
  uintptr_t Accepted;
  uintptr_t Saved[MaxSavedArguments];
};

} // namespace deadbyte

#endif
