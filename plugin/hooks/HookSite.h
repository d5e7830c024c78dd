// A function that has a rule, ready for hooks. It is either the function's own
// definition, which catches direct, virtual and indirect calls alike, or a
// thunk that stands in for a function defined elsewhere. A thunk steps aside
// when the definition turns out to be instrumented, so each call meets one set
// of hooks.
#ifndef DEADBYTE_PLUGIN_HOOKS_HOOKSITE_H
#define DEADBYTE_PLUGIN_HOOKS_HOOKSITE_H

#include "plugin/rules/Bindings.h"
#include "llvm/IR/IRBuilder.h"

namespace deadbyte {

class HookSite {
public:
  HookSite(llvm::Function &F, const BoundFunction &Bound, const BoundRule &Rule,
           bool IsThunk)
      : F(&F), Bound(&Bound), Rule(&Rule), IsThunk(IsThunk) {}

  llvm::Function &function() const { return *F; }
  const BoundRule &rule() const { return *Rule; }
  llvm::StringRef sourceName() const { return Bound->SourceName; }
  bool isThunk() const { return IsThunk; }

  /// Points the builder before the body, with a debug location.
  void atEntry(llvm::IRBuilderBase &Builder) const;
  /// Points it before the only return. False if the function never returns.
  bool atExit(llvm::IRBuilderBase &Builder) const;

  bool has(Key Which) const { return Rule->Operands.contains(Which); }
  /// Whether the operand mentions `result`, and so has a value only at exit.
  bool needsResult(Key Which) const;
  /// Computes the operand where the builder stands, as a pointer or an i64.
  /// Its loads are never checked, and one through a null pointer gives 0.
  llvm::Value *evaluate(llvm::IRBuilderBase &Builder, Key Which) const;

  bool conditionNeedsResult() const;
  /// The rule's `if` as an i1, which is the constant true if it has none.
  llvm::Value *condition(llvm::IRBuilderBase &Builder) const;

  /// The IR argument that a term names, if it is a whole scalar parameter.
  llvm::Argument *argumentOf(const BoundTerm &Term) const;
  llvm::Value *evaluate(llvm::IRBuilderBase &Builder,
                        const BoundOperand &Operand) const;

private:
  llvm::Value *root(llvm::IRBuilderBase &Builder, const BoundTerm &Term) const;
  llvm::Value *global(llvm::IRBuilderBase &Builder,
                      const BoundTerm &Term) const;
  /// The IR arguments that make up a source parameter.
  llvm::MutableArrayRef<llvm::Argument> argumentsOf(unsigned Index) const;
  llvm::ReturnInst *onlyReturn() const;

  llvm::Function *F;
  const BoundFunction *Bound;
  const BoundRule *Rule;
  bool IsThunk;
};

llvm::Value *asPointer(llvm::IRBuilderBase &Builder, llvm::Value *Address);

/// Follows Steps from Address, as HookSite::evaluate does.
llvm::Value *follow(llvm::IRBuilderBase &Builder, llvm::Value *Address,
                    llvm::ArrayRef<Step> Steps);

} // namespace deadbyte

#endif
