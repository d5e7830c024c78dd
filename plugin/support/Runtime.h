// Names and calls the runtime's entry points. Every name here leaves out the
// prefix that they share.
#ifndef DEADBYTE_PLUGIN_SUPPORT_RUNTIME_H
#define DEADBYTE_PLUGIN_SUPPORT_RUNTIME_H

#include "llvm/IR/IRBuilder.h"

namespace deadbyte {

/// The runtime's integer for sizes and addresses.
llvm::IntegerType *wordOf(const llvm::Module &M);

llvm::Constant *runtimeVariable(llvm::Module &M, const llvm::Twine &Name,
                                llvm::Type *Holds);

/// It is bound at load time: the loader's lazy binding would not keep all the
/// registers that some entry points must.
llvm::FunctionCallee declareEntry(llvm::Module &M, const llvm::Twine &Name,
                                  llvm::FunctionType *Type,
                                  llvm::AttributeList Attributes = {});

/// It is never a tail call, since its return address names the line.
llvm::CallInst *callEntry(llvm::IRBuilderBase &Builder, const llvm::Twine &Name,
                          llvm::Type *Result,
                          llvm::ArrayRef<llvm::Value *> Arguments);

/// Empty for a function that is not the runtime's.
llvm::StringRef entryNameOf(const llvm::Function &F);
/// Empty for anything but a direct call of an entry point.
llvm::StringRef entryCalledBy(const llvm::Value &Call);

} // namespace deadbyte

#endif
