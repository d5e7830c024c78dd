// The variable in which the runtime keeps a hash of a frame's callers, so that
// all its calls from that frame share one walk of the stack.
#ifndef DEADBYTE_PLUGIN_HEAP_FRAMEHASH_H
#define DEADBYTE_PLUGIN_HEAP_FRAMEHASH_H

#include "llvm/IR/IRBuilder.h"

namespace deadbyte {

/// Serves one function, after inlining.
class FrameHash {
public:
  /// The variable, for Call to pass on.
  llvm::Value *variableFor(llvm::CallBase &Call) {
    llvm::Function &F = *Call.getFunction();
    bool IsNew = !Variable;
    llvm::IRBuilder<> Builder(&F.front().front());
    if (IsNew)
      Variable = Builder.CreateAlloca(Builder.getInt64Ty());
    // A coroutine's variables outlive its callers.
    if (F.isPresplitCoroutine())
      Builder.SetInsertPoint(&Call);
    if (IsNew || F.isPresplitCoroutine())
      Builder.CreateStore(Builder.getInt64(0), Variable);
    return Variable;
  }

private:
  llvm::Value *Variable = nullptr;
};

} // namespace deadbyte

#endif
