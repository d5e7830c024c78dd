// Stand-ins for the functions that have a rule but are defined elsewhere.
//
// That definition may turn out to be prebuilt, or to have hooks of its own. One
// with hooks bears a stamp just before its first instruction, which survives
// version scripts and hidden visibility, and a thunk that finds the stamp only
// passes the call on.
#ifndef DEADBYTE_PLUGIN_HOOKS_THUNKS_H
#define DEADBYTE_PLUGIN_HOOKS_THUNKS_H

#include "plugin/rules/Bindings.h"
#include "llvm/IR/InstrTypes.h"

namespace deadbyte {

struct Thunk {
  llvm::Function *StandIn;
  /// The function, or for a slot the stand-in's last argument.
  llvm::Value *Real;
  llvm::FunctionType *RealType;
  /// Whether other files may hold its address, and so need the same one.
  bool IsShared;
};

/// Sends the calls to Real, and its address, to thunks that only call it.
llvm::SmallVector<Thunk, 2> createThunks(llvm::Function &Real,
                                         const BoundFunction &Bound);
/// Does the same for one call through a pointer.
Thunk createThunk(llvm::CallBase &Indirect, const BoundFunction &Bound);
/// Once the hooks are in, adds the way round them.
void finishThunk(const Thunk &Made);

/// Tells the thunks in other files that they are not needed.
void stamp(llvm::Function &Definition);

/// Whether any function that M defines can throw or catch.
bool usesExceptions(const llvm::Module &M);

} // namespace deadbyte

#endif
