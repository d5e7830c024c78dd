// What the runtime may do with one function of an allocator: which of its
// operands can be changed, and whether its free can be put off.
#ifndef DEADBYTE_PLUGIN_HOOKS_POOLSITE_H
#define DEADBYTE_PLUGIN_HOOKS_POOLSITE_H

#include "plugin/hooks/HookSite.h"

namespace deadbyte {

/// A size that is a parameter, perhaps multiplied by something else.
struct SizeParameter {
  llvm::Argument *Count = nullptr;
  bool IsSigned = false;
  BoundOperand Unit;
};

/// The metadata on the variable that holds a function's PoolCall.
constexpr llvm::StringLiteral PoolCallMark = "deadbyte.pool_call";

struct PoolSite {
  PoolSite(const HookSite &Site, const HeapSettings &Heap);

  bool allocates() const {
    return Facts.Role == PoolRole::Alloc || Facts.Role == PoolRole::Realloc;
  }
  bool has(PoolRuleFlag Flag) const { return Facts.Flags & Flag; }
  /// Whether an operand is read when the function returns.
  bool comesLater(Key Which) const;
  /// The arguments that a delayed free has to be given again.
  llvm::SmallVector<llvm::Argument *> savedArguments() const;
  bool canDelay() const;

  const HookSite &Site;
  const HeapSettings &Heap;
  PoolRuleFacts Facts;
  /// The keys that fill PoolCall's OldSize and Other.
  std::optional<Key> OldSizeKey;
  std::optional<Key> OtherKey;

  // Null where the operand is not a whole parameter.
  llvm::Argument *Pool = nullptr;
  llvm::Argument *Ptr = nullptr;
  SizeParameter Size;
  SizeParameter OldSize;
  /// The address of the out-parameter in which a block comes back, if one does.
  BoundOperand ResultPlace;
  /// Whether the function returns its block, or that block's size.
  bool ReturnsResult = false;
  /// The branches on which it aborts or throws, but could be tried again.
  llvm::SmallVector<llvm::Use *> EarlyFailures;
};

/// Makes an unhooked copy of a free, and a function that calls it as a
/// PoolReplay.
llvm::Function *createReplay(const PoolSite &Free);

/// An integer that is too large becomes all ones.
llvm::Value *toWord(llvm::IRBuilderBase &Builder, llvm::Value *Scalar);
llvm::Value *fromWord(llvm::IRBuilderBase &Builder, llvm::Value *Word,
                      llvm::Type *Wanted);

} // namespace deadbyte

#endif
