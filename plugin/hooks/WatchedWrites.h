// Finds the writes to the fields that `watch` rules name.
#ifndef DEADBYTE_PLUGIN_HOOKS_WATCHEDWRITES_H
#define DEADBYTE_PLUGIN_HOOKS_WATCHEDWRITES_H

#include "plugin/hooks/Marks.h"
#include "llvm/IR/Module.h"

namespace deadbyte {

struct WatchedWrite {
  /// A store, an atomicrmw or a cmpxchg. Its pointer operand is the field's
  /// address, which is the object's plus Watch->Object.Count->Offset.
  llvm::Instruction *Write;
  const BoundWatch *Watch;
};

llvm::Value *fieldWrittenBy(llvm::Instruction &Write);

struct Addition {
  llvm::Value *Amount = nullptr;
  bool IsNegated = false;
};
/// What an increment, a decrement or a compound assignment adds, if it is one.
Addition additionBy(llvm::Instruction &Write);
/// 1 if it adds a constant, -1 if it takes one away, and 0 for any other write.
int directionOf(llvm::Instruction &Write);

/// Also removes the front end's marks. The members of std::atomic and the like
/// are inlined where they are called on a watched field. Writes made by a
/// function with the same scheme's retain, release or ignore role are left out.
std::vector<WatchedWrite> takeWatchedWrites(llvm::Module &M,
                                            const Bindings &Bound,
                                            const FunctionMarks &Marks);

} // namespace deadbyte

#endif
