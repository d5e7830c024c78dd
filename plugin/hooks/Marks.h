// Takes out of a module what the front end left there for the passes.
#ifndef DEADBYTE_PLUGIN_HOOKS_MARKS_H
#define DEADBYTE_PLUGIN_HOOKS_MARKS_H

#include "plugin/rules/Bindings.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringMap.h"

namespace llvm {
class CallInst;
class Function;
class Module;
} // namespace llvm

namespace deadbyte {

/// IR that our front end did not make gets the defaults.
Bindings takeBindings(llvm::Module &M);

/// The functions that bear each annotation. One source function can be several
/// in the IR, as a constructor is.
using FunctionMarks =
    llvm::StringMap<llvm::SmallSetVector<llvm::Function *, 2>>;
FunctionMarks takeFunctionMarks(llvm::Module &M);

/// What a bound function became in the IR, which may be nothing.
llvm::SmallVector<llvm::Function *, 2> functionsOf(const BoundFunction &Bound,
                                                   llvm::Module &M,
                                                   const FunctionMarks &Marks);

/// Clang passes the address of a marked field through a call, at each use.
struct FieldMark {
  llvm::CallInst *Address;
  llvm::StringRef Text;
};
llvm::SmallVector<FieldMark> fieldMarksIn(llvm::Module &M);

} // namespace deadbyte

#endif
