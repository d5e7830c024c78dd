// What the names of functions, files and modules say about whose code it is.
#ifndef DEADBYTE_TOOLS_REPORT_NAMES_H
#define DEADBYTE_TOOLS_REPORT_NAMES_H

#include "llvm/ADT/StringRef.h"
#include <string>

namespace deadbyte {

/// A symbol's qualified name without parameters, template arguments or the
/// compiler's suffixes: "std::vector::push_back".
std::string shortFunctionName(llvm::StringRef Symbol);

/// A header or source file that came with the compiler or the system.
bool isSystemSource(llvm::StringRef Path);
/// A program or library that came with the system.
bool isSystemModule(llvm::StringRef Path);
/// The C and C++ run-time libraries, the loader and deadbyte's own runtime.
bool isRuntimeModule(llvm::StringRef Path);
/// A function of deadbyte's runtime, or one that the plugin generated.
bool isOwnFunction(llvm::StringRef Name, llvm::StringRef Symbol,
                   llvm::StringRef ModulePath);

} // namespace deadbyte

#endif
