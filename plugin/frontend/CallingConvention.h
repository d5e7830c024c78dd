// Asks a code generator of its own how the target passes parameters.
#ifndef DEADBYTE_PLUGIN_FRONTEND_CALLINGCONVENTION_H
#define DEADBYTE_PLUGIN_FRONTEND_CALLINGCONVENTION_H

#include "plugin/rules/Bindings.h"
#include "clang/Basic/CodeGenOptions.h"
#include "clang/CodeGen/ModuleBuilder.h"
#include "llvm/IR/LLVMContext.h"

namespace clang {
class CompilerInstance;
} // namespace clang

namespace deadbyte {

class CallingConvention {
public:
  explicit CallingConvention(clang::CompilerInstance &Compiler);

  /// False if a type is incomplete, so that nothing here can call it.
  bool describe(const clang::FunctionDecl &Function, BoundFunction &Into);

private:
  clang::ASTContext &Context;
  clang::CodeGenOptions Options;
  llvm::LLVMContext Types;
  std::unique_ptr<clang::CodeGenerator> Generator;
};

} // namespace deadbyte

#endif
