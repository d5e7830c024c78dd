// Emits the calls and the descriptors of abi/RefHooks.h.
#ifndef DEADBYTE_PLUGIN_HOOKS_REFRUNTIME_H
#define DEADBYTE_PLUGIN_HOOKS_REFRUNTIME_H

#include "abi/RefHooks.h"
#include "plugin/rules/Bindings.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/IR/IRBuilder.h"

namespace deadbyte {

/// What one descriptor is made from.
struct RefSubject {
  const BoundScheme &Scheme;
  const ObjectLayout &Object;
  llvm::StringRef Name;
  bool IsPrebuilt = false;
  bool EndsAtZero = false;
  bool MayEndFresh = false;
};

class RefRuntime {
public:
  static constexpr llvm::StringLiteral ChangeHook = "__deadbyte_ref_change";
  static constexpr unsigned HolderArgument = 3;
  static constexpr unsigned CallersArgument = 4;

  explicit RefRuntime(llvm::Module &M) : M(M) {}

  llvm::Constant *describe(const RefSubject &Subject, RefAction Action,
                           bool IsLate = false);

  void change(llvm::IRBuilderBase &Builder, llvm::Constant *Rule,
              llvm::Value *Object, llvm::Value *Change,
              llvm::Value *Holder = nullptr);
  /// Replaces a call of the change hook, once that has its callers, with one of
  /// a faster hook if there is one.
  void specialize(llvm::CallInst &Change);
  /// Calls the hook whose name is "__deadbyte_ref_" and then Suffix.
  llvm::CallInst *call(llvm::IRBuilderBase &Builder, llvm::StringRef Suffix,
                       llvm::ArrayRef<llvm::Value *> Arguments,
                       llvm::Type *Result = nullptr);

private:
  llvm::Module &M;
  llvm::StringMap<llvm::Constant *> Descriptors;
};

} // namespace deadbyte

#endif
