// Finds, copies and places calls, in the ways that several passes need.
#ifndef DEADBYTE_PLUGIN_SUPPORT_CALLS_H
#define DEADBYTE_PLUGIN_SUPPORT_CALLS_H

#include "llvm/IR/InstrTypes.h"

namespace deadbyte {

/// The latest comes first. Without a prototype, one may have another type.
llvm::SmallVector<llvm::CallBase *> callsTo(llvm::Value &Callee);
/// Those of them that have the function's own type.
llvm::SmallVector<llvm::CallBase *> exactCallsTo(llvm::Function &F);

/// The type of a function that takes just these, and so has no `...`.
llvm::FunctionType *exactType(llvm::Type *Result,
                              llvm::ArrayRef<llvm::Value *> Arguments);

/// A call that is in no block yet, with Model's line and bundles. It is an
/// invoke if Model is one and it MayThrow, and never a tail call.
llvm::CallBase *createLike(llvm::CallBase &Model, llvm::FunctionCallee Callee,
                           llvm::ArrayRef<llvm::Value *> Arguments,
                           bool MayThrow = true);

/// Whether F's body is the one that runs, can be inlined, and has no more
/// instructions than Largest.
bool canInline(llvm::Function &F, unsigned Largest);

/// The line for a call that stands for F as a whole, if F has lines.
llvm::DebugLoc startOf(const llvm::Function &F);

} // namespace deadbyte

#endif
