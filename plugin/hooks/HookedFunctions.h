// Makes a HookSite of every function in a module that has a rule, so that each
// call meets exactly one set of hooks.
#ifndef DEADBYTE_PLUGIN_HOOKS_HOOKEDFUNCTIONS_H
#define DEADBYTE_PLUGIN_HOOKS_HOOKEDFUNCTIONS_H

#include "plugin/hooks/HookSite.h"
#include "plugin/hooks/Marks.h"
#include "plugin/hooks/Thunks.h"

namespace deadbyte {

class HookedFunctions {
public:
  /// Bound must outlive this.
  HookedFunctions(llvm::Module &M, const Bindings &Bound,
                  const FunctionMarks &Marks);

  llvm::ArrayRef<HookSite> sites() const { return Sites; }
  /// To be called once the hooks are in.
  void finish();

private:
  void add(llvm::Function &F, const BoundFunction &Bound, bool IsThunk);
  void addSlots(llvm::Module &M, const Bindings &Bound);
  void dropForwarders();

  std::vector<HookSite> Sites;
  llvm::SmallVector<Thunk> Thunks;
};

/// Sees through the variable in which Clang keeps a parameter, and through
/// conversions to a base class.
llvm::Value *sourceOf(llvm::Value *Pointer);

} // namespace deadbyte

#endif
