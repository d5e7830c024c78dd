// Follows a pointer back to the variables and fields that it was read from, in
// IR that has not been optimised. The answers only steer a report's choice of
// suspects, so they may be too many or too few.
#ifndef DEADBYTE_PLUGIN_HOOKS_REFHOLDERS_H
#define DEADBYTE_PLUGIN_HOOKS_REFHOLDERS_H

#include "llvm/ADT/PointerUnion.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/SmallPtrSet.h"
#include "llvm/IR/Instructions.h"

namespace deadbyte {

/// A local variable, or a byte offset into a global or into any struct of one
/// type.
using Holder =
    std::pair<llvm::PointerUnion<const llvm::Value *, llvm::StructType *>,
              uint64_t>;

bool isLocal(Holder Kept);
/// The holder at exactly this address, if it is one.
std::optional<Holder> holderAt(const llvm::Value &Address,
                               const llvm::DataLayout &Layout);

struct Assignments {
  llvm::SmallSetVector<llvm::Value *, 2> Values;
  /// Whether every path has one of these stores, and all were near enough.
  bool AreAll = false;
};
/// The stored values that Read may get, if it is a load of a local variable.
Assignments assignedTo(const llvm::Value &Read);

class PointerSources {
public:
  explicit PointerSources(const llvm::DataLayout &Layout) : Layout(Layout) {}

  /// Adds the holders that Pointer has been in.
  void addValue(const llvm::Value &Pointer);
  /// Adds those that a store to Address writes into.
  void addTarget(const llvm::Value &Address);
  /// Adds a field or a global that a call is given, or given the address of.
  void addContainer(const llvm::Value &Given);

  llvm::SmallSetVector<Holder, 4> Holders;
  /// Those of Holders that lead to an array or a list with the pointer in it.
  llvm::SmallSetVector<Holder, 2> Containers;
  llvm::SmallSetVector<unsigned, 2> Parameters;
  /// The functions that returned it.
  llvm::SmallSetVector<const llvm::Function *, 2> Callees;

private:
  void addEnclosing(const llvm::Value &Base, bool IsIndexed);
  void addReceiver(const llvm::Value &Given);

  const llvm::DataLayout &Layout;
  llvm::SmallPtrSet<const llvm::Value *, 16> SeenValues;
  llvm::SmallPtrSet<const llvm::Value *, 4> SeenBases;
  llvm::SmallPtrSet<const llvm::Value *, 4> SeenReceivers;
};

} // namespace deadbyte

#endif
